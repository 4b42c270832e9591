/** From scattered tracers to pixels. */
#ifndef ITR_ANALYSIS_MAP_INTERPOLATE_H
#define ITR_ANALYSIS_MAP_INTERPOLATE_H

#include "analysis/view/tracers.h"
#include "plot/image.h"

/** Make image->value, and image->grey if the tracers have it. Positions are in cm, along the
 *  image's axes and then out of its plane. With `mirrored`, tracers stand on both sides of zero
 *  on the first axis. Grey and other tracers are never blended. */
void itr_interpolate(const itr_map_tracers *tracers, bool mirrored, itr_image *image);

#endif
