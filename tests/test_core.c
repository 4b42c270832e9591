/* Settings, reports, text and whole files, through their C interfaces. */
#include "core/files.h"
#include "core/report.h"
#include "core/settings.h"
#include "core/text.h"

#include <glib/gstdio.h>
#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static const itr_setting table[] = {
    {"nei.solver", ITR_CHOICE, "fast", .choices = "fast|cvode", .help = "The solver."},
    {"input.column", ITR_TEXT, "", .help = "A name."},
    {"nei.tolerance", ITR_NUMBER, "1e-4", .least = 1e-9, .most = 0.1, .help = "The error."},
    {"nei.rates", ITR_PATH, "", .help = "A file."},
    {"output.every", ITR_INTEGER, "0", .most = INFINITY, .help = "The cadence."},
    {0},
};

static itr_settings *defaults(void)
{
    return itr_settings_create((const itr_setting *[]){table, NULL});
}

static int make_scratch_path(void **path)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    *path = g_build_filename(folder, "file.ini", NULL);
    return 0;
}

/* Fails if a draft was left in the folder. */
static int remove_scratch_path(void **path)
{
    g_autofree char *folder = g_path_get_dirname(*path);
    g_remove(*path);
    g_free(*path);
    return g_rmdir(folder);
}

static itr_status load_text(itr_settings *settings, const char *path, const char *text,
                            itr_error *err)
{
    assert_int_equal(itr_file_write_text(path, text, err), ITR_OK);
    return itr_settings_load(settings, path, err);
}

static void assert_mentions(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

static void numbers_are_whole_texts(G_GNUC_UNUSED void **path)
{
    double value = 0;
    const char *const ten_thousand[] = {"1e4", "1.0D+04", "+1d4", "10000.", ".1E5", NULL};
    assert_true(itr_parse_number("0.25-100", &value) && value == 0.25e-100);
    for (const char *const *text = ten_thousand; *text; text++)
        assert_true(itr_parse_number(*text, &value) && value == 1e4);
    const char *const refused[] = {"",      " ", "1,5",   "1e",    "1e4 K",     "0x1d",
                                   "1.2.3", "-", "1-100", "0.5-2", "1.0e5-100", NULL};
    for (const char *const *text = refused; *text; text++)
        assert_false(itr_parse_number(*text, &value));
}

static void typed_configs_mean_the_same(void **path)
{
    const char *const configs[] = {
        "[nei]\nsolver = cvode\ntolerance = 1e-3\n",
        "\xEF\xBB\xBF[nei]\r\nsolver = cvode\r\n\r\ntolerance = 1e-3",
        "[nei]\rsolver=cvode # old Mac\rtolerance=1e-3\r",
        "[NEI]\n  Solver\t=\tCVODE \t\nTOLERANCE = 1.0D-03\n",
        "; caf\xE9\n[nei] # ions\nsolver = cvode ; it's = 'slow'\ntolerance = .001\t# enough\n",
        "[nei]\nsolver = \"cvode\" # \"fast\"\n[input]\n[nei]\ntolerance = '1e-3'\n",
        "[nei]\nsolver\u00A0=\u00A0 cvode\ntolerance = 1e-3\u00A0# pasted\n",
        "Run 7: a title\n\n[nei]\nsolver: 'cvode' # slow\ntolerance : 1e-3\n",
        NULL,
    };
    for (const char *const *config = configs; *config; config++) {
        g_autoptr(itr_settings) settings = defaults();
        itr_error err;
        assert_int_equal(load_text(settings, *path, *config, &err), ITR_OK);
        assert_true(itr_settings_is(settings, "nei.solver", "cvode"));
        assert_true(itr_settings_number(settings, "nei.tolerance") == 1e-3);
    }
}

static void bad_configs_name_file_and_cause(void **path)
{
    const char *const cases[][2] = {
        {"[nei]\ntolerence = 1e-3", "did you mean \"nei.tolerance\""},
        {"[output]\nsolver = fast", "did you mean \"nei.solver\""},
        {"[nie]\nsolver = fast", "did you mean \"nei.solver\""},
        {"[nei]\nsolver[1] = fast", "unknown setting \"nei.solver[1]\""},
        {"[plasma]", "the sections are nei, input, output"},
        {"solver = fast", "expected \"[section]\""},
        {"[nei]\nsolver fast", "solver fast"},
        {"solver: fast\n[nei]", "expected \"[section]\""},
        {"No settings\nat all", "expected \"[section]\""},
        {"[nei]\nsolver = euler", "fast or cvode, not \"euler\""},
        {"[nei]\nsolver =", "fast or cvode"},
        {"[nei]\nsolver = 'fast", "no closing quote"},
        {"[nei]\ntolerance = 0,001", "not \"0,001\""},
        {"[nei]\ntolerance = 1", "from 1e-09 to 0.1"},
        {"[nei]\ntolerance = nan", "not \"nan\""},
        {"[output]\nevery = 2.5", "a whole number"},
        {"[output]\nevery = 1e30", "a whole number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(itr_settings) settings = defaults();
        itr_error err;
        assert_int_equal(load_text(settings, *path, cases[i][0], &err), ITR_FAILED);
        assert_mentions(err.message, *path);
        assert_mentions(err.message, cases[i][1]);
    }
}

static void paths_are_taken_from_the_config(void **path)
{
    g_autoptr(itr_settings) settings = defaults();
    itr_error err;
    assert_int_equal(load_text(settings, *path, "[nei]\nrates = file.ini", &err), ITR_OK);
    assert_string_equal(itr_settings_text(settings, "nei.rates"), *path);
}

static void any_text_survives_the_resolved_config(void **path)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const char letters[] = "ab #;=\"'\\\t[]:$\xE9\xC2\xA0";
    for (int trial = 0; trial < 500; trial++) {
        char text[12] = "";
        for (int i = g_rand_int_range(random, 0, sizeof text); i-- > 0;)
            text[i] = letters[g_rand_int_range(random, 0, sizeof letters - 1)];
        g_autoptr(itr_settings) saved = defaults();
        g_autoptr(itr_settings) loaded = defaults();
        itr_error err;
        assert_int_equal(itr_settings_set(saved, "input.column", text, NULL, &err), ITR_OK);
        g_autofree char *ini = itr_settings_to_ini(saved);
        assert_int_equal(load_text(loaded, *path, ini, &err), ITR_OK);
        assert_string_equal(itr_settings_text(loaded, "input.column"), text);
    }
}

static void summary_is_wrapped_by_topic(G_GNUC_UNUSED void **path)
{
    g_autoptr(itr_report) report = itr_report_create();
    itr_report_say(report, ITR_WRITTEN, "final.h5");
    itr_report_say(report, ITR_READ, "%d snapshots of a few tracers", 12);
    itr_report_say(report, ITR_READ, "no masses");
    g_autofree char *text = itr_report_to_text(report, 31);
    assert_string_equal(text, "Read      12 snapshots of a few\n"
                              "            tracers\n"
                              "          no masses\n"
                              "Written   final.h5\n");
}

static void summary_json_is_valid_whatever_it_holds(G_GNUC_UNUSED void **path)
{
    g_autoptr(itr_report) report = itr_report_create();
    itr_report_number(report, "input.rows", 5e9);
    itr_report_number(report, "input.time", 0.25);
    itr_report_number(report, "peak", NAN);
    itr_report_say(report, ITR_WARNING, "\"caf\xE9\"");
    g_autofree char *text = itr_report_to_json(report);
    json_auto_t *root = json_loads(text, 0, NULL);
    json_int_t rows = 0;
    double time = 0;
    const char *warning = NULL;
    assert_false(json_unpack(root, "{s:{s:I,s:f},s:n,s:{s:[s]}}", "input", "rows", &rows, "time",
                             &time, "peak", "messages", "warnings", &warning));
    assert_true(rows == 5000000000 && time == 0.25);
    assert_string_equal(warning, "\"caf\xEF\xBF\xBD\"");
}

static void a_file_changes_only_when_committed(void **path)
{
    itr_error err;
    assert_int_equal(itr_file_write_text(*path, "old", &err), ITR_OK);
    g_autofree char *draft = itr_file_draft(*path);
    assert_true(g_file_set_contents(draft, "new", -1, NULL));
    g_autofree char *before = NULL, *after = NULL;
    assert_int_equal(itr_file_read_text(*path, 3, &before, &err), ITR_OK);
    assert_int_equal(itr_file_commit(*path, &err), ITR_OK);
    assert_int_equal(itr_file_read_text(*path, 3, &after, &err), ITR_OK);
    assert_string_equal(before, "old");
    assert_string_equal(after, "new");
    assert_int_equal(itr_file_read_text(*path, 2, &after, &err), ITR_FAILED);
    assert_mentions(err.message, "limit of 2 bytes");
}

static void a_failed_commit_leaves_no_draft(void **path)
{
    assert_false(g_mkdir(*path, 0700));
    itr_error err;
    assert_int_equal(itr_file_write_text(*path, "text", &err), ITR_FAILED);
    assert_mentions(err.message, *path);
}

/* A link may lead elsewhere when it is opened, and back inside when it is looked at. */
static void an_open_file_is_judged_by_where_it_is(void **path)
{
    itr_error err;
    g_autofree char *folder = g_path_get_dirname(*path), *root = realpath(folder, NULL);
    assert_int_equal(symlink("/dev/null", *path), 0);
    FILE *outside = fopen(*path, "r");
    itr_files_confine(root);
    assert_null(itr_file_open(*path, &err));
    assert_int_equal(itr_file_write_text(*path, "in the link's place", &err), ITR_OK);
    assert_int_equal(itr_file_admit(*path, -1, &err), ITR_OK);
    assert_int_equal(itr_file_admit(*path, fileno(outside), &err), ITR_FAILED);
    FILE *inside = itr_file_open(*path, &err);
    assert_non_null(inside);
    itr_files_confine(NULL);
    fclose(inside);
    fclose(outside);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_scratch_path, remove_scratch_path)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(numbers_are_whole_texts),
        TEST(typed_configs_mean_the_same),
        TEST(bad_configs_name_file_and_cause),
        TEST(paths_are_taken_from_the_config),
        TEST(any_text_survives_the_resolved_config),
        TEST(summary_is_wrapped_by_topic),
        TEST(summary_json_is_valid_whatever_it_holds),
        TEST(a_file_changes_only_when_committed),
        TEST(a_failed_commit_leaves_no_draft),
        TEST(an_open_file_is_judged_by_where_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
