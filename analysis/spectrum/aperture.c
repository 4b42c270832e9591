#include "analysis/spectrum/aperture.h"

#include "analysis/view/observer_options.h"

const char *const itr_aperture_names[] = {NULL, "circle", "annulus", "box"};

static itr_status parse(const itr_observer *observer, itr_aperture *aperture, itr_error *err)
{
    static const char *const forms[] = {NULL, "[X,Y,]RADIUS", "[X,Y,]INNER,OUTER",
                                        "[X,Y,]WIDTH,HEIGHT[,ANGLE]"};
    g_auto(GStrv) words = g_strsplit(aperture->text, ",", -1);
    guint count = g_strv_length(words), sizes = aperture->shape == ITR_CIRCLE ? 1 : 2;
    double degrees = 0;
    if (aperture->shape == ITR_BOX && count % 2 &&
        !itr_degrees_parse(g_strstrip(words[--count]), &degrees))
        count = 0;
    if (count != sizes && count != sizes + 2)
        return itr_misuse(err, "expected %s, not \"%s\"", forms[aperture->shape], aperture->text);
    for (guint w = 0; w < count; w++) {
        double *length = w + sizes < count ? &aperture->centre[w] : &aperture->size[w + 2 - count];
        ITR_TRY(itr_sky_length_parse(words[w], observer, length, err));
    }
    aperture->side[0] = cos(degrees * G_PI / 180);
    aperture->side[1] = sin(degrees * G_PI / 180);
    const double *size = aperture->size;
    if (aperture->shape == ITR_BOX ? size[0] <= 0 || size[1] <= 0
                                   : size[0] < 0 || size[1] <= size[0])
        return itr_misuse(err, "%s has no area", aperture->text);
    return ITR_OK;
}

itr_status itr_aperture_read(itr_option_reader from, const itr_observer *observer,
                             itr_aperture *aperture, itr_error *err)
{
    *aperture = (itr_aperture){.shape = ITR_WHOLE_SKY};
    for (itr_aperture_shape shape = ITR_CIRCLE; shape <= ITR_BOX; shape++) {
        const char *name = itr_aperture_names[shape], *text = itr_option_text(from, name);
        if (!text)
            continue;
        bool second = aperture->shape != ITR_WHOLE_SKY;
        *aperture = (itr_aperture){shape, .text = text};
        ITR_TRY(itr_option_blame(from, name,
                                 second ? itr_misuse(err, "give only one circle, annulus or box")
                                        : parse(observer, aperture, err),
                                 err));
    }
    return ITR_OK;
}
