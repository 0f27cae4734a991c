/* Judges each wheel that the catalog does not speak for by its own files. */
#include "base/date.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/cuda.h"
#include "catalog/libraries.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "machine/finding.h"
#include "resolve/attempt.h"
#include "resolve/installer.h"

/* An extension may be uploaded a little before the torch that it is built for. */
#define DAYS_AHEAD_OF_TORCH 14

static gboolean
may_hold_gpu_code(const CupAttempt *attempt, const CupResolved *package)
{
    return !package->kept && cup_resolved_is_compiled_wheel(package) && package->url != NULL &&
           !cup_package_is_nvidia(package->name) && !cup_attempt_is_catalogued(attempt, package);
}

/* Packages such as vLLM bring kernels of others for the newest GPUs, and do without them. */
static gboolean
is_optional(const CupAttempt *attempt, const CupResolved *package)
{
    CUP_EACH (const CupResolved, other, attempt->packages)
        if (!package->requested && other != package && other->uses_gpu && other->cuda != NULL &&
            !other->partly_runs && !cup_is_python_package(other->name) &&
            !cup_is_python_package(package->name) &&
            cup_resolved_needs(attempt->packages, other, package))
            return TRUE;
    return FALSE;
}

/* Whether nothing deep in it could rule it out: it is optional, or a framework's own choice. */
static gboolean
deserves_a_brief_look(const CupAttempt *attempt, const CupResolved *package)
{
    CUP_EACH (const char, asker, package->required_by)
        if (!package->requested && cup_solution_choice(attempt->solution, asker) != NULL)
            return TRUE;
    return is_optional(attempt, package);
}

/* Returns the evidence for each of the packages (CupResolved), in their order. */
static GPtrArray *
examine(const CupAttempt *attempt, const GPtrArray *packages)
{
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    int cuda =
        torch != NULL && torch->cuda != NULL ? cup_version_part(torch->cuda, 0) : attempt->cuda;
    g_autoptr(GPtrArray) urls = cup_texts_new();
    g_autofree CupWheelQuestion *questions = g_new0(CupWheelQuestion, packages->len);
    for (guint i = 0; i < packages->len; i++) {
        const CupResolved *package = packages->pdata[i];
        g_ptr_array_add(urls,
                        cup_url_with_credentials(attempt->resolver->environment, package->url));
        questions[i] =
            (CupWheelQuestion){urls->pdata[i], package->sha256, package->size, .cuda = cuda,
                               .brief = deserves_a_brief_look(attempt, package)};
    }
    cup_wheels_examine(&attempt->machine, questions, packages->len);
    GPtrArray *evidence = cup_records_new(&cup_wheel_evidence_schema);
    for (guint i = 0; i < packages->len; i++)
        g_ptr_array_add(evidence, questions[i].evidence);
    return evidence;
}

CupWheelEvidence *
cup_attempt_examine(const CupAttempt *attempt, const CupResolved *package)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, (gpointer)package);
    g_autoptr(GPtrArray) evidence = examine(attempt, one);
    return g_ptr_array_steal_index(evidence, 0);
}

/* The newest of its builds that is not above `limit`; else its oldest; 0 if it names none. */
static int
cuda_within(const CupWheelEvidence *evidence, int limit)
{
    int best = 0, oldest = 0;
    CUP_EACH (const char, text, evidence->cudas) {
        int cuda = cup_version_part(text, 0);
        best = cuda <= limit ? MAX(best, cuda) : best;
        oldest = oldest == 0 ? cuda : MIN(oldest, cuda);
    }
    return best > 0 ? best : oldest;
}

char *
cup_attempt_misfit(const CupAttempt *attempt, const CupResolved *package,
                   const CupWheelEvidence *evidence)
{
    if (attempt->cuda == 0 || evidence->fact.state != CUP_KNOWN)
        return NULL;
    g_autofree char *title = g_strconcat(package->name, " ", package->version, NULL);
    g_autoptr(GPtrArray) findings = cup_findings_new();
    cup_wheel_judge(&attempt->machine, title, evidence, findings);
    CUP_EACH (const CupFinding, finding, findings)
        if (finding->severity == CUP_SEVERITY_ERROR)
            return g_strconcat(finding->summary, ".", NULL);
    int cuda = cuda_within(evidence, attempt->cuda);
    const CupProduct *product = cup_product(package->name);
    if (cuda > attempt->cuda && evidence->links_torch)
        return g_strdup_printf(_("%s is built for CUDA %d, and the rest for CUDA %d."), title, cuda,
                               attempt->cuda);
    if (product != NULL && g_str_equal(product->name, "torch") && !evidence->uses_gpu)
        return g_strdup_printf(_("%s from this index is a build for the CPU."), title);
    return NULL;
}

static CupRoundResult
rule_out(CupAttempt *attempt, const CupResolved *package, const CupWheelEvidence *evidence,
         const char *misfit)
{
    /* The catalog knows builds of the frameworks that the default index lacks. */
    const GPtrArray *known = cup_builds(package->name, cup_attempt_target(attempt).platform);
    const CupBuild *newest = known->len > 0 ? known->pdata[0] : NULL;
    cup_texts_add_once(attempt->reasons, misfit);
    g_autofree char *constraint =
        newest != NULL && cup_release_compare(package->version, newest->version) > 0
            ? g_strconcat(package->name, "<=", newest->version, NULL)
        : package->line == NULL ? cup_attempt_fitting_releases(attempt, package, evidence)
                                : NULL;
    if (constraint != NULL)
        return cup_attempt_constrain(attempt, constraint, NULL);
    if (cup_attempt_take_pure_wheel(attempt, package)) {
        cup_texts_addf(attempt->reasons, _("So its wheel without compiled code is taken."));
        return CUP_ROUND_CORRECTED;
    }
    return cup_attempt_refuse(attempt, _("No other release of %s that is allowed runs here."),
                              package->name);
}

static char *
torch_of_its_time(const CupResolved *package)
{
    g_autofree char *date = cup_days_after(package->uploaded, DAYS_AHEAD_OF_TORCH);
    return date != NULL ? g_strdup(cup_torch_current_on(date)) : NULL;
}

/* A compiled extension works only with the torch that it was built for, whatever its metadata
 * allows. That is one that its files are named for, or else none later than itself. */
static CupRoundResult
judge_torch_release(CupAttempt *attempt, const CupResolved *package,
                    const CupWheelEvidence *evidence, const CupResolved *torch)
{
    g_autofree char *newest = NULL;
    CUP_EACH (const char, release, evidence->torches) {
        if (cup_version_within(torch->version, release))
            return CUP_ROUND_PASSED;
        if (cup_version_compare(release, newest) > 0)
            cup_set(&newest, release);
    }
    if (newest == NULL && !evidence->stable_abi)
        newest = torch_of_its_time(package);
    if (newest == NULL || cup_version_within(torch->version, newest) ||
        cup_version_compare(torch->version, newest) < 0 ||
        (evidence->torches->len == 0 && cup_torch_release_date(torch->version) == NULL &&
         g_str_equal(newest, cup_torch_current_on("9999-12-31"))))
        return CUP_ROUND_PASSED;
    gboolean is_series = strchr(newest, '.') == strrchr(newest, '.');
    g_autofree char *constraint = g_strconcat("torch<=", newest, is_series ? ".99" : "", NULL);
    g_autofree char *reason = g_strdup_printf(_("%s %s is compiled for torch %s at the latest."),
                                              package->name, package->version, newest);
    /* A project's date may have held it back, while torch moved on for the GPU. */
    g_autofree char *later = g_strconcat(">", package->version, NULL);
    g_autoptr(CupResolved) newer =
        attempt->horizon != NULL ? cup_attempt_newest_wheel(attempt, package->name, later) : NULL;
    if (newer != NULL)
        cup_take(&constraint, g_strconcat(package->name, later, NULL));
    return cup_attempt_constrain(attempt, constraint, reason);
}

static CupRoundResult
judge_tie_to_torch(CupAttempt *attempt, const CupResolved *package,
                   const CupWheelEvidence *evidence)
{
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    if (!package->requested || !evidence->links_torch || package == torch ||
        cup_package_quirk(package->name, "binaries") != NULL)
        return CUP_ROUND_PASSED;
    if (torch == NULL) {
        gboolean is_new = !cup_texts_has(attempt->wished_requirements, "torch");
        if (attempt->resolver->project->no_deps || attempt->wishes_failed || !is_new)
            return CUP_ROUND_PASSED;
        cup_texts_add(attempt->wished_requirements, "torch");
        return CUP_ROUND_CORRECTED;
    }
    CupRoundResult result = judge_torch_release(attempt, package, evidence, torch);
    int torchs = cup_version_part(torch->cuda, 0);
    int its = cuda_within(evidence, torchs);
    if (result != CUP_ROUND_PASSED || torchs == 0 || its == 0 || its == torchs)
        return result;
    g_autofree char *reason =
        g_strdup_printf(_("%s %s is built for CUDA %d, and torch %s for CUDA %d. They must agree."),
                        package->name, package->version, its, torch->version, torchs);
    return cup_attempt_lower_cuda(attempt, MIN(its, torchs), reason);
}

static gboolean
has_rival(const CupAttempt *attempt, const char *name)
{
    g_autoptr(GPtrArray) rivals = cup_package_rivals(name);
    CUP_EACH (const CupResolved, package, attempt->packages)
        CUP_EACH (const char, rival, rivals)
            if (package->name != NULL && g_pattern_match_simple(rival, package->name))
                return TRUE;
    return FALSE;
}

/* The quirk is for the releases that do not require NVIDIA's wheels themselves. */
static GPtrArray *
libraries_opened_late(const CupAttempt *attempt, const CupResolved *package)
{
    CUP_EACH (const CupResolved, other, attempt->packages)
        if (other->name != NULL && cup_package_is_nvidia(other->name) &&
            cup_texts_has(other->required_by, package->name))
            return cup_texts_new();
    return package->uses_gpu ? cup_package_quirks(cup_distribution_package(package->name), "opens")
                             : cup_texts_new();
}

/* Many packages count on CUDA being on the system, and name its libraries nowhere. */
static gboolean
wish_for_libraries(CupAttempt *attempt, const CupResolved *package,
                   const CupWheelEvidence *evidence)
{
    guint before = attempt->wished_requirements->len;
    int cuda = cuda_within(evidence, attempt->cuda);
    g_autoptr(GPtrArray) sonames = libraries_opened_late(attempt, package);
    CUP_EACH (const char, soname, sonames)
        cuda = cup_library_cuda(soname) > 0 ? cup_library_cuda(soname) : cuda;
    cup_texts_add_all(sonames, evidence->libraries);
    g_autofree char *series = g_strdup_printf("%d.99", cuda);
    g_autoptr(GPtrArray) features =
        cup_package_feature_libraries(cup_distribution_package(package->name), package->version);
    CUP_EACH (const char, library, features) {
        g_autofree char *soname =
            cup_library_soname(cup_table_find("cuda-libraries", "library", library), series);
        if (soname != NULL && package->requested)
            cup_texts_add_once(sonames, soname);
    }
    CUP_EACH (const char, soname, sonames) {
        g_autofree char *line = cup_library_requirement(soname, cuda);
        g_autoptr(CupRequirement) wheel =
            line != NULL ? cup_requirement_parse(line, NULL, NULL) : NULL;
        if (wheel != NULL && cup_resolved_find(attempt->packages, wheel->name) == NULL &&
            (package->requested || !has_rival(attempt, wheel->name)))
            cup_texts_add_once(attempt->wished_requirements, line);
    }
    return attempt->wished_requirements->len > before;
}

/* A resolver that has gone all the way back to a package's placeholder has really failed. */
static CupRoundResult
judge_placeholder(CupAttempt *attempt, const CupResolved *package)
{
    if (package->kept || package->line != NULL || !cup_version_within(package->version, "0.0.0"))
        return CUP_ROUND_PASSED;
    g_autoptr(CupResolved) real = cup_attempt_newest_wheel(attempt, package->name, ">=0.0.1");
    g_autofree char *constraint = g_strconcat(package->name, ">=0.0.1", NULL);
    return real != NULL ? cup_attempt_constrain(attempt, constraint, NULL) : CUP_ROUND_PASSED;
}

/* What no file shows comes from the table of quirks. */
static CupRoundResult
judge_quirks(CupAttempt *attempt, const CupResolved *package)
{
    if (package->kept || package->name == NULL || attempt->cuda == 0)
        return CUP_ROUND_PASSED;
    /* The reasons say so already. */
    if (cup_package_cpu_only_note(package->name) != NULL && package->requested &&
        !package->uses_gpu && cup_resolved_is_wheel(package))
        return CUP_ROUND_FAILED;
    int lowest = cup_package_min_sm(package->name);
    const CupRequirement *line = cup_requirements_find(attempt->parts->others, package->name);
    gboolean named = line != NULL && (line->origin == NULL || !cup_resolved_is_wheel(package));
    CUP_EACH (const CupGpu, gpu, attempt->machine.gpus) {
        if (gpu->sm == 0 || gpu->sm >= lowest)
            continue;
        g_autofree char *text = g_strdup_printf(
            _("%s needs a GPU of sm_%d or newer, and this one is sm_%d, so whatever uses it will fail."),
            package->name, lowest, gpu->sm);
        if (named)
            return cup_attempt_refuse(attempt, "%s", text);
        cup_texts_add_once(attempt->notes, text);
    }
    return CUP_ROUND_PASSED;
}

static void
note_cpu_only(CupAttempt *attempt, const CupResolved *package, const CupWheelEvidence *evidence)
{
    const char *newest = NULL;
    CUP_EACH (const char, release, evidence->torches)
        newest = cup_version_compare(release, newest) > 0 ? release : newest;
    cup_texts_add_once(attempt->reasons, cup_package_cpu_only_note(package->name));
    g_autofree char *limit = g_strdup_printf(_("%s %s is compiled for torch %s at the latest."),
                                             package->name, package->version, newest ? newest : "");
    if (newest != NULL)
        cup_texts_add_once(attempt->reasons, limit);
}

static CupRoundResult
judge_wheels(CupAttempt *attempt, gboolean only_requested)
{
    CupRoundResult result = cup_attempt_find_files(attempt, only_requested);
    if (result != CUP_ROUND_PASSED)
        return result;
    g_autoptr(GPtrArray) packages = g_ptr_array_new();
    CUP_EACH (CupResolved, package, attempt->packages)
        if (may_hold_gpu_code(attempt, package) && (package->requested || !only_requested))
            g_ptr_array_insert(packages, package->requested ? 0 : -1, package);
    g_autoptr(GPtrArray) all = examine(attempt, packages);
    gboolean wished = FALSE;
    g_autoptr(GPtrArray) unread = cup_texts_new();
    for (guint i = 0; i < packages->len && result == CUP_ROUND_PASSED; i++) {
        CupResolved *package = packages->pdata[i];
        const CupWheelEvidence *evidence = all->pdata[i];
        int cuda = cuda_within(evidence, attempt->cuda);
        package->uses_gpu = evidence->uses_gpu;
        if (cuda > 0)
            cup_take(&package->cuda, g_strdup_printf("%d", cuda));
        if (evidence->fact.state != CUP_KNOWN)
            cup_texts_add(unread, package->name);
        g_autofree char *misfit = cup_attempt_misfit(attempt, package, evidence);
        package->partly_runs = misfit != NULL && is_optional(attempt, package);
        if (package->partly_runs)
            cup_texts_addf(attempt->notes, _("%s What needs it has GPU code of its own."), misfit);
        else if (misfit != NULL)
            result = rule_out(attempt, package, evidence, misfit);
        else if (only_requested && attempt->cuda > 0 && !evidence->uses_gpu &&
                 cup_package_cpu_only_note(package->name) != NULL)
            note_cpu_only(attempt, package, evidence);
        else if (!only_requested)
            result = judge_tie_to_torch(attempt, package, evidence);
        if (misfit == NULL && !only_requested && attempt->cuda > 0 && !attempt->wishes_failed &&
            !attempt->resolver->project->no_deps)
            wished |= wish_for_libraries(attempt, package, evidence);
    }
    g_autofree char *list = cup_texts_join(unread, ", ");
    if (unread->len > 0 && !only_requested)
        cup_texts_addf(
            attempt->notes,
            _("Not checked for this GPU, since their files could not be read ahead: %s."), list);
    return result == CUP_ROUND_PASSED && wished ? CUP_ROUND_CORRECTED : result;
}

CupRoundResult
cup_judge_requested_wheels(CupAttempt *attempt)
{
    CupRoundResult result = judge_wheels(attempt, TRUE);
    CUP_EACH (const CupResolved, package, attempt->packages)
        if (result == CUP_ROUND_PASSED && package->requested)
            result = judge_placeholder(attempt, package);
    return result;
}

/* The solver says the same of the catalog's packages. */
static CupRoundResult
judge_driver(CupAttempt *attempt, const CupResolved *package)
{
    const CupMachine *machine = &attempt->machine;
    if (!package->requested || !package->uses_gpu || package->kept || machine->gpus->len == 0 ||
        machine->driver.version == NULL || cup_attempt_is_catalogued(attempt, package))
        return CUP_ROUND_PASSED;
    CUP_EACH (const CupGpu, gpu, machine->gpus)
        if (cup_driver_runs_sm(machine->driver.version, gpu->sm) != CUP_NO)
            return CUP_ROUND_PASSED;
    const CupGpu *gpu = machine->gpus->pdata[0];
    return cup_attempt_refuse(attempt, _("Driver %s does not support the %s (sm_%d)."),
                              machine->driver.version, cup_gpu_title(gpu), gpu->sm);
}

CupRoundResult
cup_judge_all_wheels(CupAttempt *attempt)
{
    CupRoundResult result = judge_wheels(attempt, FALSE);
    CUP_EACH (const CupResolved, package, attempt->packages) {
        if (result == CUP_ROUND_PASSED)
            result = judge_driver(attempt, package);
        if (result == CUP_ROUND_PASSED)
            result = judge_quirks(attempt, package);
    }
    return result;
}
