/* What a distribution is to show, and how people type that. */
#include "analysis/map/distribution.h"
#include "analysis/view/request.h"

const itr_setting itr_distribution_options[] = {
    ITR_TEXT_SETTING(
        "distribution.quantity", "em", "NAME",
        "The amount: em for the emission measure of all nuclei, em/Fe for iron's, or mass."),
    ITR_TEXT_SETTING("distribution.over", "", "NAME[,NAME]",
                     "The axes. Without them, they are electron_temperature and shock_age."),
    {"distribution.dex", ITR_NUMBER, "0.1", .least = 0.001, .most = 10,
     .help = "The width of a bin."},
    ITR_WHERE_SETTING("distribution"),
    ITR_TITLE_SETTING("distribution"),
    {0},
};

itr_status itr_distribution_of_options(const itr_result *result, const itr_settings *options,
                                       itr_image *image, char **remark, itr_error *err)
{
    const itr_option_reader from = {options, "distribution", ""};
    const itr_distribution_request request = {
        itr_option_text(from, "quantity"), itr_option_text(from, "over"),
        itr_option_text(from, "where"), itr_option_number(from, "dex")};
    double left_out = 0;
    ITR_TRY(itr_distribution_make(result, &request, image, &left_out, err));
    image->title = g_strdup(itr_option_text(from, "title"));
    if (left_out > 1e-12)
        *remark = g_strdup_printf(
            "Left out %.3g%% of the total: gas without a positive value on an axis, such as "
            "gas that was never shocked",
            100 * left_out);
    return ITR_OK;
}
