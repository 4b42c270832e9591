/* iontrace export: a result for yt and pyXSIM, for ParaView, or as a table. */
#include "analysis/export/export.h"
#include "analysis/view/selection.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/ranks.h"
#include "core/files.h"

static itr_status choose_elements(const char *text, itr_export *what, itr_error *err)
{
    ITR_TRY(itr_error_in("--elements",
                         itr_elements_parse(text ? text : "all", &what->elements, err), err));
    ITR_FOR_ELEMENTS (z, what->elements == ITR_ALL_ELEMENTS ? 0 : what->elements)
        if (!itr_result_find_element(what->result, "ions", z))
            return itr_fail(err, "%s: has no ions/%s, as the run did not solve that element",
                            what->result->path, itr_element_symbol(z));
    return ITR_OK;
}

static itr_status write_format(const itr_export *what, const char *out, gboolean force,
                               itr_error *err)
{
    if (itr_file_has_suffix(out, ".csv"))
        return what->copies ? itr_misuse(err, "--copies: a table has one line for each tracer")
                            : itr_export_csv(what, out, err);
    bool smooth = itr_file_has_suffix(out, ".hdf5");
    bool for_yt = smooth || g_str_has_suffix(out, ".h5"); /* yt minds the case */
    if (!for_yt && !itr_file_has_suffix(out, ".xdmf") && !itr_file_has_suffix(out, ".xmf"))
        return itr_misuse(err, "%s: the name must end in .hdf5 or .h5 (for yt), .xdmf or .csv",
                          out);
    g_autofree char *arrays = g_strconcat(out, for_yt ? "" : ITR_XDMF_ARRAYS, NULL);
    if (itr_result_recognise(arrays))
        return itr_fail(err, "%s: is a result, which even --force leaves", arrays);
    ITR_TRY(itr_out_check(arrays, force, err));
    return (smooth ? itr_export_gadget : for_yt ? itr_export_yt : itr_export_xdmf)(what, out, err);
}

itr_status itr_command_export(int argc, char **argv, itr_error *err)
{
    itr_export what = {0};
    char *out = NULL, *where = NULL, *elements = NULL;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        ITR_TEXT_OPTION("out", &out, "FILE",
                        "Write smooth particles for yt and pyXSIM (.hdf5), points for yt (.h5), "
                        "points for ParaView (.xdmf), or a table (.csv)."),
        ITR_TEXT_OPTION("elements", &elements, "LIST", "Leave other elements out."),
        ITR_WHERE_OPTION(&where),
        {"copies", 0, 0, G_OPTION_ARG_INT, &what.copies,
         "Revolve each tracer of an axisymmetric or spherical run into this many particles. "
         "[default: for yt, enough to make 200,000; for XDMF, 1]",
         "N"},
        ITR_FORCE_OPTION(&force),
        {0}};
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    const itr_usage usage = {
        .synopsis = "RESULT --out FILE [OPTION...]",
        .summary = "Write the tracers of a result, or of one of its frames, for another program.",
        .examples = "iontrace export result --out remnant.hdf5\n"
                    "iontrace export result --elements Si,Fe --copies 64 --out remnant.xdmf\n"
                    "iontrace export result --where 'di/Fe > 0.5' --out recombining.csv",
        .least_operands = 1,
        .most_operands = 1,
        .options = options};
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start_alone(&usage, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    if (what.copies < 0)
        return itr_misuse(err, "--copies: must be positive, not %d", what.copies);
    ITR_TRY(itr_out_check(out, force, err));

    g_autoptr(itr_result) result = NULL;
    g_autofree bool *chosen = NULL;
    ITR_TRY(itr_result_open(arguments.operands[0], &result, err));
    ITR_TRY(itr_selection_read(result, where, &chosen, err));
    what.result = result;
    what.chosen = chosen;
    ITR_TRY(choose_elements(elements, &what, err));
    ITR_TRY(write_format(&what, out, force, err));
    printf("Wrote %s\n", out);
    return ITR_OK;
}
