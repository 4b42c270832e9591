#ifndef ITR_CPU_H
#define ITR_CPU_H

/** Compile a hot function for each instruction set, and choose among them when the program starts.
 *  Only for functions whose results cannot depend on the choice, and static ones: other files
 *  cannot call Clang's. */
#ifdef __x86_64__
#define ITR_FOR_EACH_CPU __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define ITR_FOR_EACH_CPU
#endif

#endif
