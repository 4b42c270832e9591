/** A host for the tests and the benchmark; `host --help` lists its options. Each value follows from
 *  the tag and the step alone, so any number of ranks, and a restart, give the same tracers. */
#include <glib.h>
#include <inttypes.h>
#include <iontrace/plugin.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* The first eleven are those of a plain FLASH run. */
enum { BLK, DENS, POSX, POSY, POSZ, PROC, TAG, TEMP, VELX, VELY, VELZ, PLAIN_COLUMNS };
enum { MASS = PLAIN_COLUMNS, TELE, H1, O16, FE54, NI56, PRES, ALL_COLUMNS };

static struct {
    int tracers, steps, restart, checkpoints, detour, spoil, twin, full_disk, pause_ms, memory_mb;
    gboolean churn, rich, unfilled, transposed;
    char *dump, **settings;
} given = {100, 20, .restart = -1, .detour = G_MAXINT, .spoil = -1, .twin = -1, .full_disk = -1};

#define NUMBER(name, member, help)                                                                 \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_INT, &given.member, help, "N"                                     \
    }
#define FLAG(name, help)                                                                           \
    {                                                                                              \
#name, 0, 0, G_OPTION_ARG_NONE, &given.name, help, NULL                                    \
    }
static const GOptionEntry options[] = {
    NUMBER("tracers", tracers, "On all ranks together"),
    NUMBER("steps", steps, "The last step; the first is 0"),
    NUMBER("restart", restart, "Start from a checkpoint at this step"),
    NUMBER("checkpoints", checkpoints, "Checkpoint this often"),
    NUMBER("detour", detour, "Take other time steps after this step"),
    NUMBER("spoil", spoil, "Make a temperature NaN at this step"),
    NUMBER("twin", twin, "Repeat a tag at this step"),
    NUMBER("full-disk", full_disk, "From this step on, no file may grow beyond 1000 bytes"),
    NUMBER("memory", memory_mb, "Megabytes of address space that the last rank leaves the plugin"),
    NUMBER("pause", pause_ms, "Milliseconds to sleep at each step"),
    FLAG(churn, "Tracers change rank and order, come and go; ranks are empty at times"),
    FLAG(rich, "Add mass, electron temperature, species and pressure"),
    FLAG(unfilled, "Leave every density at -1"),
    FLAG(transposed, "Hold an array for each column"),
    {"dump", 0, 0, G_OPTION_ARG_FILENAME, (void *)&given.dump,
     "Write each step's time and records, as doubles, to DIR/STEP", "DIR"},
    {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&given.settings, NULL,
     "SECTION.KEY=VALUE..."},
    {0},
};

static const double PARSEC_CM = 3.0857e18;

/* Between 0 and 1. */
static double noise(int64_t tag, int64_t salt)
{
    uint64_t x = (uint64_t)tag * 0x9e3779b97f4a7c15U + (uint64_t)salt * 0xd1b54a32d192ed03U;
    x = (x ^ x >> 32) * 0xbf58476d1ce4e5b9U;
    return (double)((x ^ x >> 29) >> 11) * 0x1p-53;
}

static double time_of(int step)
{
    return 1e8 * (step + (step > given.detour ? 0.25 * (step - given.detour) : 0));
}

/* A shock passes, and the gas expands. No two samples are alike, so they compress poorly. */
static void describe(int64_t tag, int step, double *record)
{
    double age = time_of(step) / 3e9, since = age - 0.5 * noise(tag, -1), r = noise(tag, -2);
    double swell = 1 + fmax(since, 0) * (1 + r), ripple = 1 + 0.01 * noise(tag, step);
    record[BLK] = given.churn && noise(tag, step + 1000000) < 0.02 ? -1 : 1;
    record[TAG] = (double)tag;
    record[TEMP] = (since > 0 ? 5e7 * (0.2 + r) / (swell * swell) : 1e4) * ripple;
    record[DENS] = (since > 0 ? 8e-24 / (swell * swell * swell) : 2e-24) * ripple;
    record[POSX] = PARSEC_CM * r * (1 + age);
    record[POSY] = PARSEC_CM * (2 * noise(tag, -3) - 1) * (1 + age);
    record[VELX] = 1e8 * r * ripple;
    record[VELY] = record[POSY] / 3e10;
    record[POSZ] = record[VELZ] = record[PROC] = 0;
    if (!given.rich)
        return;
    record[MASS] = 1e28 * (1 + r) * ripple;
    record[TELE] = 0.5 * record[TEMP];
    record[O16] = 0.2 * r * ripple;
    record[FE54] = 0.01;
    record[NI56] = 0.1 / swell;
    record[H1] = 1 - record[O16] - record[FE54] - record[NI56];
    record[PRES] = 1.4e8 * record[DENS] * record[TEMP];
}

/* The rank that has a tracer, or -1. */
static int holder(int64_t tag, int step, int ranks)
{
    if (!given.churn)
        return (int)((tag - 1) * ranks / given.tracers);
    if ((tag % 5 == 0 && step < tag % 23) || (tag % 7 == 0 && step > 5 + tag % 31))
        return -1;
    return step % 6 == 4 ? ranks - 1 : (int)(noise(tag, -4 - (step + tag) / 3) * ranks);
}

static itr_particles fill(double *values, int step, int rank, int ranks)
{
    const size_t columns = given.rich ? ALL_COLUMNS : PLAIN_COLUMNS, room = given.tracers + 1;
    itr_particles particles = {values, 0, given.transposed ? 1 : columns,
                               given.transposed ? room : 1};
    for (int i = 0; i < given.tracers + (step == given.twin); i++) {
        int64_t tag = 1 + (i + (given.churn ? 17 * step : 0)) % given.tracers;
        if (holder(tag, step, ranks) != rank)
            continue;
        double record[ALL_COLUMNS];
        describe(tag, step, record);
        if (step == given.spoil && tag == given.tracers)
            record[TEMP] = NAN;
        if (given.unfilled)
            record[DENS] = -1;
        for (size_t c = 0; c < columns; c++)
            values[particles.count * particles.tracer_stride + c * particles.column_stride] =
                record[c];
        particles.count++;
    }
    return particles;
}

static void dump(double *values, int step)
{
    g_autofree char *path = g_strdup_printf("%s/%d", given.dump, step);
    itr_particles all = fill(values + 1, step, 0, 1);
    values[0] = time_of(step);
    size_t bytes = (1 + all.count * all.tracer_stride) * sizeof *values;
    if (g_mkdir_with_parents(given.dump, 0777) != 0 ||
        !g_file_set_contents_full(path, (char *)values, (gssize)bytes, 0, 0666, NULL))
        g_error("%s: cannot be written", path);
}

static void fill_the_disk(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = 1000;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
}

static void limit_memory(void)
{
    g_autofree char *pages = NULL;
    g_file_get_contents("/proc/self/statm", &pages, NULL, NULL);
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur =
        g_ascii_strtoull(pages, NULL, 10) * (rlim_t)getpagesize() + ((rlim_t)given.memory_mb << 20);
    setrlimit(RLIMIT_AS, &limit);
}

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static itr_plugin *open_plugin(void)
{
    const int rich = given.rich ? 1 : -1; /* a negative index leaves a column out */
    const itr_host_column columns[] = {{"tag", TAG, 0},
                                       {"mesh_block", BLK, 0},
                                       {"temperature", TEMP, 0},
                                       {"density", DENS, 0},
                                       {"position1", POSX, 0},
                                       {"position2", POSY, 0},
                                       {"velocity1", VELX, 0},
                                       {"velocity2", VELY, 0},
                                       {"mass", rich * MASS, 0},
                                       {"electron_temperature", rich * TELE, 0},
                                       {"X_h1", rich * H1, 0},
                                       {"X_o16", rich * O16, 0},
                                       {"X_fe54", rich * FE54, 0},
                                       {"X_ni56", rich * NI56, 0},
                                       {"pres", rich * PRES, 0},
                                       {0}};
    const itr_host host = {.columns = columns,
                           .settings = (const char *const *)given.settings,
                           .geometry = "cylindrical",
                           .lower = {0, -5 * PARSEC_CM},
                           .upper = {5 * PARSEC_CM, 5 * PARSEC_CM},
                           .restart = given.restart >= 0,
                           .restart_step = given.restart,
                           .restart_time_s = time_of(given.restart)};
    itr_plugin *plugin = NULL;
    itr_plugin_open(MPI_COMM_WORLD, &host, &plugin, NULL);
    return plugin;
}

/* Like a real host it goes on whatever the plugin says. Returns the plugin's last status. */
static itr_status evolve(int rank, int ranks)
{
    g_autofree double *values = g_new(double, (size_t)(given.tracers + 2) * ALL_COLUMNS);
    if (given.memory_mb && rank == ranks - 1)
        limit_memory();
    itr_plugin *plugin = open_plugin();
    double cost[] = {-seconds(CLOCK_PROCESS_CPUTIME_ID), 0}; /* the plugin's CPU time, samples */
    itr_request request = {0};
    int step = MAX(given.restart, 0);
    for (; step <= given.steps && !request.stop; step++) {
        cost[0] += seconds(CLOCK_THREAD_CPUTIME_ID);
        if (given.dump && rank == 0)
            dump(values, step);
        if (step == given.full_disk)
            fill_the_disk();
        if (given.pause_ms)
            g_usleep(1000UL * (unsigned long)given.pause_ms);
        itr_particles particles = fill(values, step, rank, ranks);
        cost[0] -= seconds(CLOCK_THREAD_CPUTIME_ID);
        cost[1] += (double)particles.count;
        itr_plugin_push(plugin, step, time_of(step), &particles, &request, NULL);
        bool due = given.checkpoints && step % given.checkpoints == 0 && step > given.restart;
        if ((due || request.checkpoint) && itr_plugin_checkpoint(plugin, NULL) == ITR_OK &&
            rank == 0)
            printf("checkpoint %d\n", step);
    }
    itr_status status = itr_plugin_close(plugin, NULL);
    cost[0] += seconds(CLOCK_PROCESS_CPUTIME_ID);
    MPI_Allreduce(MPI_IN_PLACE, cost, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("last step %d\ncost %.1f ns a tracer\n", step - 1, 1e9 * cost[0] / fmax(cost[1], 1));
    return status;
}

int main(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error)) {
        g_printerr("%s\n", error->message);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    int rank, ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    itr_status status = evolve(rank, ranks);
    MPI_Finalize();
    return (int)status;
}
