/* The run stops by its own clock, since signals fail: PBS gives no early warning, srun answers
 * SIGTERM by killing the ranks, and so does Open MPI's mpiexec. A signal to the script then means
 * that the job was cancelled, and ends the chain. */
#include "pipeline/plan/script.h"

#include "core/files.h"
#include "core/settings.h"

#include <iontrace/version.h>
#include <math.h>
#include <string.h>

#define PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.,:/@+=-"
#define SAFETY 3.0 /* on predicted times, for slower nodes and busy disks */
#define LEAST_MARGIN_S 300.0

static const char chain[] =
    "shopt -s nullglob\n"
    "# Mesh dumps are traced first, and the head of the file of paths tells how far.\n"
    "paths=$out/paths.partial\n"
    "before=(\"$out\"/checkpoint_*[0-9])\n"
    "[[ ! -e $paths ]] || before+=(\"$(od -N16 -tx8 \"$paths\")\")\n"
    "\"${launch[@]}\" \"${run[@]}\" --out \"$out\" --resume --stop-after \"$stop_after\" "
    "</dev/null\n"
    "status=$?\n"
    "after=(\"$out\"/checkpoint_*[0-9])\n"
    "[[ ! -e $paths ]] || after+=(\"$(od -N16 -tx8 \"$paths\")\")\n"
    "\n"
    "# Only a job that used its time and got further has a successor, so no failure repeats.\n"
    "if [[ $status == 0 && -e $out/final.h5 ]]; then\n"
    "    echo \"The run is finished.\"\n"
    "elif ((SECONDS >= ${stop_after%.*} && ${#after[@]})) && [[ ${after[*]} != \"${before[*]}\" "
    "]]; then\n"
    "    echo \"The time is up; the next job goes on from the checkpoint.\"\n"
    "    \"${submit[@]}\"\n"
    "else\n"
    "    echo \"The run failed. Mend the cause, and submit this script again to go on.\" >&2\n"
    "    exit 1\n"
    "fi\n";

itr_jobs itr_script_jobs(const itr_script *script, const itr_forecast *forecast)
{
    const double round_s = 300;
    double margin_s = ceil(fmax(SAFETY * forecast->stopping_s, LEAST_MARGIN_S));
    double ample_s =
        ceil((fmax(SAFETY * forecast->total_s, margin_s) + margin_s) / round_s) * round_s;
    itr_jobs jobs = {.limit_s = fmin(ample_s, script->limit_s)};
    jobs.stop_after_s = fmax(jobs.limit_s - margin_s, jobs.limit_s / 2);
    jobs.count = ceil(forecast->total_s / jobs.stop_after_s);
    return jobs;
}

const char *itr_script_submitter(const itr_script *script)
{
    return script->pbs ? "qsub" : "sbatch";
}

static bool has_only(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

/* Within double quotes, both schedulers take all else as it is. */
static itr_status check_name(const char *option, const char *name, itr_error *err)
{
    for (const char *each = name; each && (*each || each == name); each++)
        if (g_ascii_iscntrl(*each) || strchr("\"\\", *each))
            return itr_misuse(
                err, "%s takes a name without double quotes, backslashes and line breaks", option);
    return ITR_OK;
}

itr_status itr_script_check(const itr_script *script, itr_error *err)
{
    ITR_TRY(check_name("--account", script->account, err));
    return check_name("--queue", script->queue, err);
}

void itr_append_shell_word(GString *out, const char *word)
{
    if (has_only(word, PLAIN) && !strchr(word, ',')) {
        g_string_append(out, word);
    } else if (has_only(word, PLAIN " <>()*%")) {
        g_string_append_printf(out, "'%s'", word);
    } else {
        g_autofree char *escaped = g_strescape(word, "\"");
        g_autoptr(GString) quoted = g_string_new(escaped);
        g_string_replace(quoted, "'", "\\'", 0);
        g_string_append_printf(out, "$'%s'", quoted->str);
    }
}

static void append_word(GString *out, const char *before, const char *word, const char *after)
{
    g_string_append(out, before);
    itr_append_shell_word(out, word);
    g_string_append(out, after);
}

/* So that it is taken for no option. */
static void append_path(GString *out, const char *before, const char *path, const char *after)
{
    g_autofree char *safe = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    append_word(out, before, g_ascii_isalnum(*path) || *path == '.' ? path : safe, after);
}

static void append_name(GString *out, const char *directive, const char *name)
{
    if (name)
        g_string_append_printf(out, has_only(name, PLAIN) ? "%s%s\n" : "%s\"%s\"\n", directive,
                               name);
}

static void append_directives(GString *out, const itr_script *script, const itr_basis *basis,
                              const itr_forecast *run)
{
    const double most_bytes = 0.9 * basis->node.memory_bytes, spare_bytes = 1e9;
    double mebibytes = ceil(fmin(2 * run->node_bytes + spare_bytes, most_bytes) / (1 << 20));
    int limit_s = (int)ceil(itr_script_jobs(script, run).limit_s);
    g_autofree char *limit =
        g_strdup_printf("%02d:%02d:%02d", limit_s / 3600, limit_s / 60 % 60, limit_s % 60);
    bool gpu = itr_basis_has_gpu(basis);
    if (script->pbs)
        g_string_append_printf(out,
                               "#PBS -N iontrace\n"
                               "#PBS -l select=%d:ncpus=%d:mpiprocs=%d:ompthreads=%d:mem=%.0fmb%s\n"
                               "#PBS -l place=scatter\n"
                               "#PBS -l walltime=%s\n"
                               "#PBS -S /bin/bash\n"
                               "#PBS -j oe\n"
                               "#PBS -V\n",
                               run->nodes, run->ranks_per_node * run->threads, run->ranks_per_node,
                               run->threads, mebibytes, gpu ? ":ngpus=1" : "", limit);
    else
        g_string_append_printf(out,
                               "#SBATCH --job-name=iontrace\n"
                               "#SBATCH --nodes=%d\n"
                               "#SBATCH --ntasks-per-node=%d\n"
                               "#SBATCH --cpus-per-task=%d\n"
                               "#SBATCH --mem=%.0fM\n"
                               "#SBATCH --time=%s\n%s",
                               run->nodes, run->ranks_per_node, run->threads, mebibytes, limit,
                               gpu ? "#SBATCH --gpus-per-node=1\n" : "");
    append_name(out, script->pbs ? "#PBS -A " : "#SBATCH --account=", script->account);
    append_name(out, script->pbs ? "#PBS -q " : "#SBATCH --partition=", script->queue);
}

/* Slurm 22.05's srun does not inherit the cores of a task, and Open MPI binds a rank to one. */
static void append_launcher(GString *out, const itr_script *script, const itr_forecast *run)
{
    g_string_append(out, "launch=(");
    if (script->launcher)
        for (char *const *word = script->launcher; *word; word++)
            append_word(out, "", *word, " ");
    else if (script->pbs)
        g_string_append(out, run->threads > 1 ? "mpiexec --bind-to none " : "mpiexec ");
    else
        g_string_append_printf(out, "srun --cpus-per-task=%d ", run->threads);
    g_string_append_printf(out, "-n %d)\n", run->nodes * run->ranks_per_node);
}

static void append_settings(GString *out, const itr_settings *settings)
{
    const itr_setting *setting = NULL;
    for (size_t i = 0; (setting = itr_settings_declared(settings, i)); i++) {
        const char *key = setting->key;
        if (strchr(key, '*') || g_str_equal(key, "run.threads") ||
            g_str_equal(itr_settings_text(settings, key), setting->fallback))
            continue;
        g_autofree char *assignment = g_strconcat(key, "=", itr_settings_text(settings, key), NULL);
        append_word(out, "    --set ", assignment, "\n");
    }
}

itr_status itr_script_write(const itr_script *script, const itr_run_request *request,
                            const itr_basis *basis, const itr_forecast *forecast, itr_error *err)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &error);
    if (!program)
        return itr_fail(err, "%s", error->message);
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GString) out = g_string_new("#!/bin/bash\n");
    append_directives(out, script, basis, forecast);
    g_string_append(out, "\n# Written by iontrace " ITR_VERSION ". A job that nears its time limit "
                         "saves a checkpoint and\n# submits the next. Load any modules here.\n\n");
    append_word(out, "cd ", folder, " || exit 1\n");
    append_path(out, "out=", request->out, "\n");
    g_string_append_printf(out, "stop_after=%.9g # seconds; change it along with the time limit\n",
                           itr_script_jobs(script, forecast).stop_after_s);
    g_string_append_printf(out, "submit=(%s", itr_script_submitter(script));
    append_path(out, " ", script->path, ")\n");
    append_launcher(out, script, forecast);
    append_word(out, "run=(\n    ", program, " run\n");
    for (const char *const *input = request->inputs; *input; input++)
        append_path(out, "    ", *input, "\n");
    append_settings(out, request->settings);
    g_string_append_printf(out, "    --threads %d\n)\n\n%s", forecast->threads, chain);
    return itr_file_write_text(script->path, out->str, err);
}
