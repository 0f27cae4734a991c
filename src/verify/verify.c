#include "verify/verify.h"
#include "base/text.h"
#include "catalog/packages.h"
#include "host/files.h"
#include "host/process.h"
#include "host/scratch.h"
#include "verify/devices.h"
#include "verify/diagnose.h"
#include "verify/figures.h"
#include "verify/rungs.h"

/* A check by its name or by a package that it proves, in any letter case; or NULL. */
static const CupCheckRung *
rung_named(const char *typed)
{
    g_autofree char *name = cup_package_normalize(typed);
    return cup_check_rung(cup_check_rung(name) != NULL ? name : cup_check_for_package(name));
}

static gboolean
names_are_known(const CupVerifyRequest *request, GError **error)
{
    g_autoptr(GPtrArray) known = cup_texts_new();
    for (gsize i = 0; i < cup_ladder_length; i++)
        cup_texts_add(known, cup_ladder[i].id);
    for (guint i = 0; request->names != NULL && i < request->names->len; i++) {
        const char *typed = request->names->pdata[i];
        if (rung_named(typed) != NULL)
            continue;
        const char *nearest = cup_text_nearest(typed, known);
        if (nearest != NULL)
            return cup_fail_usage(error, _("unknown check \"%s\"; did you mean \"%s\"?"), typed,
                                  nearest);
        g_autofree char *all = cup_texts_join(known, ", ");
        return cup_fail_usage(error, _("unknown check \"%s\"; choose from %s"), typed, all);
    }
    return TRUE;
}

static gboolean
asks_for_all(const CupVerifyRequest *request)
{
    return request->names == NULL || request->names->len == 0;
}

static gboolean
asks_for(const CupVerifyRequest *request, const CupCheckRung *rung)
{
    if (asks_for_all(request))
        return TRUE;
    CUP_EACH (const char, typed, request->names)
        if (rung_named(typed) == rung)
            return TRUE;
    return FALSE;
}

gboolean
cup_verify_asks_for(const CupVerifyRequest *request, const char *id)
{
    return asks_for(request, cup_check_rung(id));
}

CupProbeParts
cup_verify_parts(const CupVerifyRequest *request)
{
    CupProbeParts parts = CUP_PROBE_SYSTEM;
    for (gsize i = 0; i < cup_ladder_length; i++)
        if (asks_for(request, &cup_ladder[i]))
            parts |= cup_ladder[i].parts;
    return parts;
}

static gboolean
is_for_platform(const CupClimb *climb, const CupCheckRung *rung)
{
    return rung->only_on == CUP_PLATFORM_UNKNOWN ||
           rung->only_on == climb->machine->system.platform;
}

/* Why a rung cannot run, as far as is known before anything does; or NULL. */
static char *
reason_to_skip(const CupClimb *climb, const CupCheckRung *rung)
{
    if (!is_for_platform(climb, rung))
        return g_strdup(_("it is not for this system"));
    char *missing =
        rung->package != NULL ? cup_missing_package(climb->machine, rung->package) : NULL;
    if (missing == NULL && rung->missing != NULL)
        missing = g_strdup(rung->missing(climb->machine));
    if (missing != NULL || !asks_for_all(climb->request))
        return missing;
    const CupPackage *package = cup_python_package(&climb->machine->python, rung->package);
    if (package != NULL && package->is_accessory && !climb->request->require_gpu)
        return g_strdup(_("it is a build for the CPU that came with another package"));
    if (rung->when == CUP_RUNS_BY_NAME)
        return g_strdup(_("it runs only by name"));
    gboolean waits = rung->when == CUP_RUNS_UNDER_FULL && !climb->request->full;
    return waits ? g_strdup(_("it runs under --full")) : NULL;
}

/* The rungs to run, in ladder order: those asked for, and those that they depend on. Rungs that
 * were asked for and cannot run get their outcome here. */
static GPtrArray *
choose_rungs(const CupClimb *climb, GPtrArray *checks)
{
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) needed = cup_texts_of("device", NULL);
    for (gsize i = cup_ladder_length; i-- > 0;) {
        const CupCheckRung *rung = &cup_ladder[i];
        if (asks_for_all(climb->request) && !is_for_platform(climb, rung))
            continue;
        if (!asks_for(climb->request, rung) && !cup_texts_has(needed, rung->id))
            continue;
        g_autofree char *reason = reason_to_skip(climb, rung);
        if (reason != NULL) {
            CupCheck *check = cup_check_new(rung->id, CUP_NO_GPU);
            cup_check_skip(check, "%s", reason);
            g_ptr_array_add(checks, check);
            continue;
        }
        g_ptr_array_insert(chosen, 0, (gpointer)rung);
        if (rung->needs != NULL)
            cup_texts_add(needed, rung->needs);
    }
    return chosen;
}

/* Adds the outcomes of `rung` to `checks`, and those that can be run to `jobs` as well. */
static void
add_jobs(const CupClimb *climb, const CupCheckRung *rung, GPtrArray *checks, GPtrArray *jobs)
{
    gboolean per_gpu = rung->on_each_gpu && climb->devices->len > 0;
    for (guint gpu = 0; gpu < (per_gpu ? climb->devices->len : 1); gpu++) {
        CupCheck *check = cup_check_new(rung->id, per_gpu ? (int)gpu : CUP_NO_GPU);
        g_ptr_array_add(checks, check);
        if (cup_check_skip_if_blocked(check, checks))
            continue;
        if ((rung->on_each_gpu && !per_gpu) || (rung->needs_gpu && climb->target != CUP_ON_CUDA))
            cup_check_skip(check, _("it needs an NVIDIA GPU"));
        else
            g_ptr_array_add(jobs, check);
    }
}

static void
run_job(gpointer data, gpointer climb)
{
    CupCheck *check = data;
    cup_check_rung(check->id)->run(climb, check);
}

/* The slowest checks are at the top of the ladder, so they start first. */
static void
run_jobs(CupClimb *climb, const GPtrArray *jobs, const GPtrArray *checks)
{
    GThreadPool *pool = g_thread_pool_new(run_job, climb, cup_climb_room(climb), FALSE, NULL);
    for (guint i = jobs->len; i-- > 0;)
        if (!cup_check_rung(((CupCheck *)jobs->pdata[i])->id)->alone)
            g_thread_pool_push(pool, jobs->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);

    pool = g_thread_pool_new(run_job, climb, -1, FALSE, NULL);
    CUP_EACH (CupCheck, check, jobs) {
        const CupCheckRung *rung = cup_check_rung(check->id);
        if (!rung->alone || cup_check_skip_if_blocked(check, checks))
            continue;
        /* The sustained one is the last on the ladder. */
        if (rung->sustained)
            g_thread_pool_push(pool, check, NULL);
        else
            run_job(check, climb);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
}

/* The driver's rungs have the GPU to themselves, so that their figures hold. */
static void
climb_rungs(CupClimb *climb, const GPtrArray *chosen, GPtrArray *checks)
{
    g_autoptr(GPtrArray) in_driver = g_ptr_array_new();
    CUP_EACH (CupCheckRung, rung, chosen)
        if (rung->run == NULL)
            g_ptr_array_add(in_driver, rung);
    cup_climb_devices(climb, in_driver, checks);

    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    CUP_EACH (const CupCheckRung, rung, chosen)
        if (rung->run != NULL || (climb->devices->len == 0 && rung->needs != NULL))
            add_jobs(climb, rung, checks, jobs);
    run_jobs(climb, jobs, checks);

    /* These ran beside the checks that they depend on. One that passed has proved itself. */
    CUP_EACH (CupCheck, check, jobs)
        if (check->status == CUP_CHECK_FAIL)
            cup_check_skip_if_blocked(check, checks);
}

static int
compare_places(gconstpointer first, gconstpointer second)
{
    const CupCheck *a = *(CupCheck *const *)first, *b = *(CupCheck *const *)second;
    int by_rung = (int)(cup_check_rung(a->id) - cup_check_rung(b->id));
    return by_rung != 0 ? by_rung : a->gpu - b->gpu;
}

/* A check that nobody asked for is shown if it failed, or says why a GPU was left alone. */
static gboolean
is_shown(const CupClimb *climb, const CupCheck *check)
{
    if (check->status == CUP_CHECK_FAIL || asks_for(climb->request, cup_check_rung(check->id)))
        return TRUE;
    CUP_EACH (const CupFinding, finding, check->findings)
        if (check->status == CUP_CHECK_SKIP && finding->severity == CUP_SEVERITY_WARNING)
            return TRUE;
    return g_str_equal(check->id, "device") && climb->machine->gpus_fact.origin == CUP_STATED;
}

static void
conclude(const CupClimb *climb, GPtrArray *checks)
{
    cup_diagnose_failures(climb, checks);
    CUP_EACH (CupCheck, check, checks)
        if (climb->request->full && check->status == CUP_CHECK_PASS && check->gpu != CUP_NO_GPU)
            cup_figures_judge(climb->devices->pdata[check->gpu], check);

    for (guint i = checks->len; i-- > 0;)
        if (!is_shown(climb, checks->pdata[i]))
            g_ptr_array_remove_index(checks, i);
    g_ptr_array_sort(checks, compare_places);
}

GPtrArray *
cup_verify(const CupMachine *machine, const CupVerifyRequest *request, GError **error)
{
    if (!names_are_known(request, error))
        return NULL;
    CupScratch *scratch = cup_scratch_new(error);
    if (scratch == NULL)
        return NULL;

    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    CupClimb climb = {machine, request, scratch->path, CUP_ON_CPU, devices};
    GPtrArray *checks = g_ptr_array_new_with_free_func(cup_check_free);
    g_autoptr(GPtrArray) chosen = choose_rungs(&climb, checks);
    cup_signals_defer();
    climb_rungs(&climb, chosen, checks);
    cup_scratch_free(scratch);
    cup_signals_resume();
    conclude(&climb, checks);
    return checks;
}
