# The GPU back end, which is built if nvcc is found. NVCC= leaves it out.

NVCC ?= $(or $(call program,nvcc),$(wildcard /usr/local/cuda/bin/nvcc))
# Newer GPUs compile the PTX of the last.
CUDA_ARCHITECTURES ?= 80 90
REPORTED += NVCC CUDA_ARCHITECTURES

GPU_SOURCES := nei/gpu/batches.c nei/gpu/device.c nei/gpu/gpu.c
FLAGS_nei/solver.c := -DITR_WITH_CUDA=$(if $(NVCC),1,0)
FLAGS_nei/advance.c := $(FLAGS_nei/solver.c)
FLAGS_nei/start.c := $(FLAGS_nei/solver.c)

ifeq ($(NVCC),)
LEFT_OUT := $(GPU_SOURCES)
else

KERNELS := $(BUILD)/obj/nei/gpu/kernels.fatbin

# nvcc may be a wrapper far from its toolkit, so it is asked where the headers are.
CUDA_CFLAGS ?= $(call as_system,$(filter -I%,$(shell \
    $(NVCC) --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^.. INCLUDES=//p' | tr -d '"')))
REPORTED += CUDA_CFLAGS
FLAGS_nei/gpu/device.c := $(CUDA_CFLAGS) -DITR_KERNELS_PATH='"$(KERNELS)"' \
    -DITR_ARCHITECTURES='"$(CUDA_ARCHITECTURES)"'
$(BUILD)/obj/nei/gpu/device.o: $(KERNELS)

# The CPU's kernels flush denormals too. nvcc drops what is not used without a warning.
$(KERNELS): nei/gpu/kernels.cu $(BUILD)/toolchain
	$(call step,compile $<) $(NVCC) -std=c++20 -fatbin -ftz=true -lineinfo -diag-suppress 177,550 \
	    $(foreach each,$(CUDA_ARCHITECTURES),-gencode arch=compute_$(each),code=sm_$(each)) \
	    $(foreach each,$(lastword $(CUDA_ARCHITECTURES)),-gencode \
	    arch=compute_$(each),code=compute_$(each)) -I. -Iinclude -MMD -MP -MF $@.d $< -o $@

# Stands in for NVIDIA's driver in the tests. ASan cannot follow its changes of stack.
SIMULATED_DRIVER := $(BUILD)/tests/cuda/libcuda.so.1
$(SIMULATED_DRIVER): tests/cuda/driver.cpp $(BUILD)/toolchain
	$(call step,compile $<) $(CXX) -std=gnu++20 -O2 -g -fno-strict-aliasing -shared -fPIC -pthread \
	    -Wno-deprecated-enum-float-conversion \
	    -I. -Iinclude $(CUDA_CFLAGS) -MMD -MP -MF $(BUILD)/obj/simulated_driver.d $< -o $@

endif
