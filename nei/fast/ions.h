/** A tracer's fractions while it has a lane: in the rows of the smallest layout that suits them. */
#ifndef ITR_NEI_FAST_IONS_H
#define ITR_NEI_FAST_IONS_H

#include "nei/fast/radau.h"

typedef struct ions {
    itr_tracer *tracer;
    const itr_gas *gas;
    itr_layout *layout;
    float degree, coupling;          /* without the floor of the degree */
    lanes passed, passed_coupling;   /* the degree and the coupling of the layout's lowest ions */
    int_lanes crossed[MAX_ROWS + 1]; /* the net fraction since it was in those; see sweep_down */
    lanes donors[MAX_ROWS];   /* the degree that is gained when all of an element crosses a link */
    lanes crossing[MAX_ROWS]; /* in the last pass */
} ions;

/** Bring up to date what follows from `crossed`. */
INLINE void count_electrons(const itr_fast *fast, ions *own)
{
    const itr_layout *layout = own->layout;
    int rows = layout->rows;
    own->crossed[rows] = -partner(own->crossed[rows - 1]);
    lanes degree = own->passed, coupling = own->passed_coupling;
    for (int r = 0; fast->problem->self_consistent && r < rows; r++) {
        lanes given = own->donors[r] * fraction_of(own->crossed[r]);
        degree += given;
        coupling += given * load(layout->coupling_step + r * LANES);
    }
    lanes sums = four_totals(degree, coupling, degree, coupling);
    own->degree = own->gas->fixed_degree + sums[0];
    own->coupling = own->gas->fixed_coupling + sums[1];
}

/** Set each element's mean charge, in the lane's row of `charge`. */
INLINE void count_charges(const itr_fast *fast, const ions *own, int lane,
                          float (*charge)[ITR_MAX_Z + 1])
{
    lanes sum[MAX_ROWS + 1];
    sum[0] = all(0);
    for (int r = 0, rows = own->layout->rows; r < rows; r++)
        sum[r + 1] = sum[r] + fraction_of(own->crossed[r]);
    ITR_FOR_ELEMENTS (z, fast->problem->elements) {
        itr_element_place p = own->layout->place[z];
        float mean = p.lowest + (sum[p.to[0]][p.lane] - sum[p.from[0]][p.lane]) -
                     (sum[p.to[1]][p.lane + 1] - sum[p.from[1]][p.lane + 1]);
        FOR_OWN_LANES (i, 1U << lane)
            charge[OWN_INDEX(i)][z] = mean;
    }
}

static __attribute__((noinline)) void load_fractions(const itr_fast *fast, ions *own,
                                                     itr_layout *layout)
{
    const int32_t *above = own->tracer->above;
    lanes passed = all(0), passed_coupling = all(0);
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        int_lanes row = {}, direction = load_ints(layout->direction + r * LANES);
        FOR_ALL_OWN_LANES (i)
            OWN(row, i) = above[layout->link[r * LANES + i]];
        own->crossed[r] = row * direction;
        if (!fast->problem->self_consistent)
            continue;
        lanes nuclei = {};
        FOR_ALL_OWN_LANES (i)
            OWN(nuclei, i) = own->gas->nuclei[layout->element[r * LANES + i]];
        own->donors[r] = nuclei * to_floats(direction);
        passed += nuclei * load(layout->passed + r * LANES);
        passed_coupling += nuclei * load(layout->passed_coupling + r * LANES);
    }
    own->layout = layout;
    own->passed = passed;
    own->passed_coupling = passed_coupling;
    count_electrons(fast, own);
}

/** Idle slots write a zero over the first stored segment, which follows the last link. That is
 * safe, since a tracer that has a lane has its segments in its history. */
static __attribute__((noinline)) void store_fractions(const ions *own)
{
    const itr_layout *layout = own->layout;
    int32_t *restrict above = own->tracer->above;
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        int_lanes row = own->crossed[r] * load_ints(layout->direction + r * LANES);
        FOR_ALL_OWN_LANES (i)
            above[layout->link[r * LANES + i]] = OWN(row, i);
    }
}

INLINE void change_layout(const itr_fast *fast, ions *own, itr_layout *layout)
{
    store_fractions(own);
    wait_for_lanes();
    load_fractions(fast, own, layout);
}

/** What some links need of a layout, given the fractions above them. */
INLINE int_lanes needs_of(int_lanes above, const int32_t *needs)
{
    return load_ints(needs) & (((above != (int32_t)ITR_WHOLE) & (int32_t)ITR_NEEDS_START) |
                               ((above != 0) & ~(int32_t)ITR_NEEDS_START));
}

/** What a state needs of a layout. The bytes after its last link need nothing. */
INLINE int32_t needs_of_state(const itr_fast *fast, const itr_tracer *tracer)
{
    int_lanes needs = {};
    for (int link = 0; link < fast->table.links; link += LANES)
        needs |= needs_of(load_ints(tracer->above + link), fast->layouts->needs + link);
    return all_bits(needs);
}

/** Add `scale` times the last pass's crossings. Rounding up or down in the golden-ratio sequence
 *  lets changes below one unit add up. Returns what the ions then need of a layout. */
INLINE int32_t move_ions(const itr_fast *fast, ions *own, float scale, uint32_t step)
{
    lanes dither = all((float)(step * 0x9E3779B9U >> 8) * 0x1p-24f);
    const itr_layout *layout = own->layout;
    int_lanes needs = {};
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        int_lanes crossed = own->crossed[r] += to_ints(own->crossing[r] * (scale * ITR_WHOLE) +
                                                       with_sign_of(own->crossing[r], dither));
        needs |=
            needs_of(crossed * load_ints(layout->direction + r * LANES), layout->needs + r * LANES);
    }
    count_electrons(fast, own);
    return all_bits(needs);
}

#endif
