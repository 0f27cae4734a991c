#include "flow/prove.h"
#include "apply/explanation.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/libraries.h"
#include "catalog/packages.h"
#include "flow/bystanders.h"
#include "flow/choose.h"
#include "flow/drift.h"
#include "host/files.h"
#include "plan/envelope.h"
#include "remedy/remedy.h"
#include "rules/rules.h"
#include "steps/python-packages.h"
#include "verify/verify.h"

CupProof *
cup_proof_new(void)
{
    CupProof *proof = g_new0(CupProof, 1);
    proof->problems = cup_texts_new();
    proof->notes = cup_texts_new();
    proof->imported = cup_texts_new();
    proof->broken = cup_texts_new();
    return proof;
}

void
cup_proof_free(CupProof *proof)
{
    g_ptr_array_unref(proof->problems);
    g_ptr_array_unref(proof->notes);
    g_ptr_array_unref(proof->imported);
    g_ptr_array_unref(proof->broken);
    g_clear_pointer(&proof->checks, g_ptr_array_unref);
    g_free(proof->retry);
    g_free(proof);
}

gboolean
cup_proof_holds(const CupProof *proof)
{
    return proof->problems->len == 0 && (proof->checks == NULL || cup_checks_ok(proof->checks));
}

/* The environment as it is now, with the GPUs and the driver that the plan was made for. */
static CupMachine *
probe_result(const CupPlan *plan, CupProbeParts parts)
{
    const char *prefix = cup_plan_has_python(plan) ? plan->environment->prefix : NULL;
    CupMachine *machine = cup_probe(&(CupProbeRequest){parts & ~CUP_PROBE_DRIVER, prefix, NULL});
    g_autoptr(CupMachine) planned = cup_record_copy(&cup_machine_schema, plan->machine);
    CupMachine probed = *machine;
    machine->gpus = planned->gpus;
    machine->gpus_fact = planned->gpus_fact;
    machine->driver = planned->driver;
    planned->gpus = probed.gpus;
    planned->gpus_fact = probed.gpus_fact;
    planned->driver = probed.driver;
    return machine;
}

/* Checks run with the toolkit that was just installed, though it is not on PATH yet. */
static void
activate_toolkit(CupMachine *machine, const CupChoice *cuda)
{
    g_autofree char *series = cuda != NULL ? cup_version_minor(cuda->version) : NULL;
    const CupToolkit *best = NULL;
    CUP_EACH (const CupToolkit, toolkit, machine->toolkits)
        if (series != NULL && cup_version_within(toolkit->version, series) &&
            (best == NULL || toolkit->managed))
            best = toolkit;
    CUP_EACH (CupToolkit, toolkit, machine->toolkits)
        if (best != NULL)
            toolkit->active = toolkit == best;
}

static gboolean
is_cpu_plan(const CupPlan *plan)
{
    if (cup_platform_is_macos(plan->machine->system.platform))
        return plan->machine->gpus->len == 0;
    CUP_EACH (const CupChoice, choice, plan->solution->choices)
        if (choice->cuda != NULL || !cup_is_python_package(choice->name))
            return FALSE;
    for (guint i = 0; plan->resolution != NULL && i < plan->resolution->packages->len; i++)
        if (((CupResolved *)plan->resolution->packages->pdata[i])->cuda != NULL)
            return cup_envelope_cuda(plan->machine) == 0;
    return TRUE;
}

static gboolean
is_gpu_at_hand(const CupMachine *machine)
{
    return machine->gpus_fact.origin != CUP_STATED && machine->driver.works == CUP_YES;
}

static gboolean
has_new_driver(const CupPlan *plan)
{
    const CupChoice *driver = cup_solution_choice(plan->solution, "driver");
    return driver != NULL && !driver->kept;
}

static const char *
distribution_of(const CupPackage *package)
{
    return package->distribution != NULL ? package->distribution : package->name;
}

static const CupResolved *
resolved_of(const CupPlan *plan, const CupPackage *package)
{
    return plan->resolution != NULL
               ? cup_resolved_find(plan->resolution->packages, distribution_of(package))
               : NULL;
}

static gboolean
add_library(const char *soname, const CupPackage *package, const CupPlan *plan,
            CupCorrections *corrections, CupProof *proof)
{
    int cuda = package != NULL ? cup_version_part(package->cuda, 0) : 0;
    g_autofree char *wheel =
        cup_library_requirement(soname, cuda > 0 ? cuda : cup_envelope_cuda(plan->machine));
    if (wheel == NULL || cup_texts_has(corrections->requirements, wheel))
        return FALSE;
    cup_texts_add(corrections->requirements, wheel);
    cup_take(&proof->retry,
             g_strdup_printf(_("%s is missing, so the next attempt adds %s."), soname, wheel));
    return TRUE;
}

/* Returns whether a library of the system's is missing, which no other package would cure. */
static gboolean
add_missing_libraries(const CupPlan *plan, const CupPackage *package, CupCorrections *corrections,
                      CupProof *proof)
{
    gboolean of_system = FALSE, of_packages = FALSE;
    CUP_EACH (const CupBinary, binary, package->binaries) {
        CUP_EACH (const CupLibrary, library, binary->libraries) {
            if (library->path != NULL || cup_library_is_drivers(library->name))
                continue;
            gboolean is_nvidias = cup_library_row(library->name) != NULL;
            if (is_nvidias && plan->resolution != NULL)
                add_library(library->name, package, plan, corrections, proof);
            if (is_nvidias || g_regex_match_simple("c10|torch", library->name, G_REGEX_RAW, 0))
                of_packages = TRUE;
            else
                of_system = TRUE;
        }
    }
    return of_system && !of_packages;
}

/* Puts the reasons that were found earlier, if any, ahead of the latest. */
static void
put_retry_first(CupProof *proof, const char *so_far)
{
    if (so_far != NULL)
        cup_take(&proof->retry, g_strjoin("\n", so_far, proof->retry, NULL));
}

/* The import would fail in the same way. */
static CupImportFailure *
failure_with(const CupResolved *package, const char *dependency)
{
    CupImportFailure *failure = cup_import_failure_new();
    failure->package = g_strdup(package->name);
    cup_texts_add(failure->named, dependency);
    return failure;
}

/* The doctor's advice names the releases of NumPy that will do. No other correction bears on that,
 * so one retry serves both. */
static void
correct_numpy(const CupPlan *plan, const CupFinding *finding, const CupResolved *resolved,
              CupCorrections *corrections, CupProof *proof)
{
    const char *advised =
        finding->remedy.install->len > 0 ? finding->remedy.install->pdata[0] : NULL;
    CUP_EACH (const CupInstallerCall, call, finding->remedy.installer_calls)
        advised = call->requirement;
    g_autofree char *constraint = cup_text_match(advised, "\\A(numpy<[\\d.]+)\\z");
    if (proof->retry != NULL &&
        (constraint == NULL || cup_texts_has(corrections->constraints, constraint)))
        return;
    g_autoptr(CupImportFailure) failure = failure_with(resolved, "numpy");
    g_autofree char *so_far = g_steal_pointer(&proof->retry);
    proof->retry = cup_drift_correct_as_advised(plan->resolution, failure, constraint,
                                                plan->corrections, corrections);
    put_retry_first(proof, so_far);
}

static void
correct_for_finding(const CupPlan *plan, const CupFinding *finding, const CupResolved *resolved,
                    CupCorrections *corrections, CupProof *proof)
{
    static const char *const misfits[] = {"arch-missing", "ptx-too-new",   "driver-too-old",
                                          "gpu-too-old",  "glibc-too-old", NULL};
    if (g_strv_contains(misfits, finding->id)) {
        g_autofree char *release = cup_resolved_release(resolved);
        cup_texts_addf(corrections->constraints, "%s<%s", resolved->name, release);
        proof->retry =
            g_strdup_printf(_("%s %s does not run here, so the next attempt takes an older one."),
                            resolved->name, resolved->version);
    } else if (g_str_equal(finding->id, "extension-torch-mismatch")) {
        g_autoptr(CupImportFailure) failure = failure_with(resolved, "torch");
        proof->retry = cup_drift_correct(plan->resolution, failure, plan->corrections, corrections);
    }
}

static void
add_finding(GPtrArray *texts, const CupFinding *finding)
{
    g_autoptr(GPtrArray) lines = cup_texts_new();
    cup_texts_addf(lines, "[%s] %s", finding->id, finding->summary);
    CUP_EACH (const char, fix, finding->fix)
        cup_texts_addf(lines, _("  fix: %s"), fix);
    g_ptr_array_add(texts, cup_texts_join(lines, "\n"));
}

static gboolean
was_there_before(const GPtrArray *earlier, const CupFinding *finding)
{
    CUP_EACH (const CupFinding, old, earlier)
        if (g_str_equal(old->id, finding->id) && cup_equal(old->subject, finding->subject))
            return TRUE;
    return FALSE;
}

static gboolean
meets_requirements(const CupPlan *plan)
{
    return !plan->project->no_deps && plan->project->overrides->len == 0 && !plan->options.relax;
}

/* An error about a package counts if that was asked for, or if the error is new. */
static void
consult_doctor(const CupPlan *plan, const CupMachine *machine, CupCorrections *corrections,
               CupProof *proof)
{
    g_autoptr(GPtrArray) findings = cup_judge(machine, FALSE);
    if (cup_findings_ok(findings) || has_new_driver(plan))
        return;
    g_autoptr(GPtrArray) earlier =
        plan->environment->exists ? cup_judge(plan->machine, FALSE) : cup_findings_new();
    cup_remedy_advise(machine, findings);
    CUP_EACH (const CupFinding, finding, findings) {
        const CupPackage *package = cup_python_package(&machine->python, finding->subject);
        /* Requirements may have been left unmet on purpose, and then the imports decide. */
        if (finding->severity != CUP_SEVERITY_ERROR || package == NULL ||
            (g_str_equal(finding->id, "requirement-unmet") && !meets_requirements(plan)))
            continue;
        const CupResolved *resolved = resolved_of(plan, package);
        gboolean asked = (resolved != NULL && resolved->requested) ||
                         cup_solution_choice(plan->solution, package->name) != NULL;
        gboolean lacks_library = g_str_equal(finding->id, "library-missing");
        /* The toolkit that came with it is on no search path until `cudaup use`. */
        if ((!asked && was_there_before(earlier, finding)) ||
            (lacks_library && cup_solution_choice(plan->solution, "cuda") != NULL))
            continue;
        gboolean machine_at_fault = finding->remedy.variables->len > 0 && !lacks_library;
        if (lacks_library)
            machine_at_fault = add_missing_libraries(plan, package, corrections, proof);
        if (!asked && (machine_at_fault || (resolved != NULL && resolved->partly_runs))) {
            add_finding(proof->notes, finding);
            continue;
        }
        add_finding(proof->problems, finding);
        proof->packages_fail |= !machine_at_fault;
        if (resolved == NULL || machine_at_fault)
            continue;
        if (g_str_equal(finding->id, "numpy-abi"))
            correct_numpy(plan, finding, resolved, corrections, proof);
        if (proof->retry == NULL)
            proof->retry = cup_drift_correct_libraries(&machine->python, package, corrections);
        if (proof->retry == NULL)
            correct_for_finding(plan, finding, resolved, corrections, proof);
    }
}

static GPtrArray *
requested_distributions(const CupPlan *plan, const CupMachine *machine)
{
    GPtrArray *names = cup_texts_new();
    for (guint i = 0; plan->resolution != NULL && i < plan->resolution->packages->len; i++) {
        const CupResolved *package = plan->resolution->packages->pdata[i];
        if (package->requested && package->name != NULL)
            cup_texts_add(names, package->name);
    }
    CUP_EACH (const CupRequirement, requirement, plan->unjudged)
        if (requirement->name != NULL && requirement->marker == NULL)
            cup_texts_add_once(names, requirement->name);
    CUP_EACH (const CupChoice, choice, plan->solution->choices) {
        const CupPackage *package = cup_python_package(&machine->python, choice->name);
        if (package != NULL)
            cup_texts_add_once(names, distribution_of(package));
    }
    return names;
}

/* Old packages count on setuptools and NumPy being there, and do not say so. */
static gboolean
add_undeclared(const CupPlan *plan, const CupImportFailure *failure, CupCorrections *corrections,
               CupProof *proof)
{
    const char *requirement =
        failure->missing_module != NULL ? cup_module_requirement(failure->missing_module) : NULL;
    /* With a dot, the package is there and lacks that part. */
    if (requirement == NULL || strchr(failure->missing_module, '.') != NULL ||
        cup_texts_has(corrections->requirements, requirement) || plan->project->no_deps)
        return FALSE;
    cup_texts_add(corrections->requirements, requirement);
    proof->retry =
        g_strdup_printf(_("%s needs %s and does not say so, so the next attempt adds it."),
                        failure->package, requirement);
    return TRUE;
}

/* Some projects install only a part of themselves, and find the rest when run in their folder. */
static gboolean
runs_in_place(const CupPlan *plan, const CupImportFailure *failure)
{
    const CupRequirement *own =
        cup_requirements_find(plan->project->requirements, failure->package);
    return own != NULL && own->kind == CUP_FROM_FOLDER && own->editable &&
           failure->missing_module != NULL && cup_folder_has(own->address, failure->missing_module);
}

/* A plan does not look up the files of what it keeps. */
static void
find_dates(const CupPlan *plan, const CupImportFailure *failure)
{
    g_autoptr(GPtrArray) undated = cup_texts_new();
    CUP_EACH (const CupResolved, package, plan->resolution->packages)
        if (package->kept && package->uploaded == NULL && package->line == NULL &&
            (g_str_equal(package->name, failure->package) ||
             cup_texts_has(failure->named, package->name)))
            cup_texts_add(undated, package->name);
    if (plan->environment->from == NULL)
        cup_plan_find_kept_files(plan, undated);
}

/* Several packages may fail for reasons of their own, and one retry serves them all. */
static void
correct_for_failure(const CupPlan *plan, const CupMachine *machine, const CupImportFailure *failure,
                    CupCorrections *corrections, CupProof *proof)
{
    const CupPackage *package =
        cup_python_package(&machine->python, cup_distribution_package(failure->package));
    const char *library = failure->missing_library;
    find_dates(plan, failure);
    g_autofree char *so_far = g_steal_pointer(&proof->retry);
    if (!(library != NULL && add_library(library, package, plan, corrections, proof)) &&
        !add_undeclared(plan, failure, corrections, proof) &&
        corrections->requirements->len == plan->corrections->requirements->len)
        proof->retry = cup_drift_correct(plan->resolution, failure, plan->corrections, corrections);
    put_retry_first(proof, so_far);
}

static gboolean
try_imports(const CupPlan *plan, const CupMachine *machine, const GPtrArray *names,
            CupCorrections *corrections, CupProof *proof, GError **error)
{
    g_autoptr(GPtrArray) failures = cup_imports_try(machine, names, error);
    if (failures == NULL)
        return FALSE;
    g_autoptr(GPtrArray) messages = cup_texts_new();
    cup_texts_add_all(proof->imported, names);
    CUP_EACH (const CupImportFailure, failure, failures) {
        guint index = 0;
        if (g_ptr_array_find_with_equal_func(proof->imported, failure->package, g_str_equal,
                                             &index))
            g_ptr_array_remove_index(proof->imported, index);
        if (runs_in_place(plan, failure))
            continue;
        if (failure->needs_gpu && !is_gpu_at_hand(machine)) {
            cup_texts_addf(proof->notes, _("%s could not be imported in full without the GPU: %s"),
                           failure->package, failure->message);
            continue;
        }
        /* All that import one broken package fail alike. */
        gboolean is_repeat = cup_texts_has(messages, failure->message);
        cup_texts_add(messages, failure->message);
        /* What was printed on the way there is mostly warnings about other things. */
        const char *traceback = strstr(failure->output, "Traceback (most recent call last)");
        g_autofree char *cause =
            is_repeat ? NULL
                      : cup_explanation(traceback != NULL ? traceback : failure->output, machine);
        cup_texts_addf(proof->problems, _("%s does not import: %s%s%s"), failure->package,
                       failure->message, cause != NULL ? "\n" : "", cause != NULL ? cause : "");
        const char *library = failure->missing_library;
        gboolean of_system = library != NULL && cup_library_row(library) == NULL &&
                             !g_regex_match_simple("c10|torch", library, G_REGEX_RAW, 0);
        if (failure->needs_gpu || failure->needs_network || of_system ||
            (library != NULL && cup_library_is_drivers(library)))
            continue;
        proof->packages_fail = TRUE;
        cup_texts_add_once(proof->broken, failure->package);
        if (plan->resolution != NULL && !is_repeat)
            correct_for_failure(plan, machine, failure, corrections, proof);
    }
    return TRUE;
}

static void
add_check(GPtrArray *names, const char *package)
{
    if (cup_check_for_package(package) != NULL)
        cup_texts_add_once(names, cup_check_for_package(package));
}

/* As JAX has in its plugin. */
static gboolean
has_cuda_part(const CupResolution *resolution, const CupResolved *framework)
{
    CUP_EACH (const CupResolved, part, resolution->packages)
        if (part->cuda != NULL && cup_resolved_needs(resolution->packages, framework, part))
            return TRUE;
    return FALSE;
}

/* A framework has a check of its own, and the other packages' small calls are made by `imports`. */
static GPtrArray *
checks_for(const CupPlan *plan)
{
    GPtrArray *names = cup_texts_new();
    CUP_EACH (const CupChoice, choice, plan->solution->choices)
        add_check(names, choice->name);
    for (guint i = 0; plan->resolution != NULL && i < plan->resolution->packages->len; i++) {
        const CupResolved *package = plan->resolution->packages->pdata[i];
        if (package->name == NULL)
            continue;
        if (!cup_is_python_package(package->name)) {
            if (package->uses_gpu && package->requested && is_gpu_at_hand(plan->machine))
                cup_texts_add_once(names, "imports");
        } else if (package->uses_gpu ||
                   (cup_package_has_role(package->name, "framework") &&
                    (package->requested || has_cuda_part(plan->resolution, package)))) {
            add_check(names, package->name);
        }
    }
    /* This one runs on the GPU, or says why nothing does. */
    if (!is_cpu_plan(plan))
        add_check(names, "driver");
    return names;
}

CupProof *
cup_plan_prove(const CupPlan *plan, gboolean runs_work, CupCorrections *corrections, GError **error)
{
    g_autoptr(CupProof) proof = cup_proof_new();
    g_autoptr(GPtrArray) names = checks_for(plan);
    CupVerifyRequest request = {.names = names, .cpu_only = is_cpu_plan(plan)};
    gboolean runs_checks = runs_work && names->len > 0 && !has_new_driver(plan);
    if (runs_work && has_new_driver(plan))
        cup_texts_add(proof->notes,
                      _("Once the new driver is loaded, cudaup verify proves it all."));

    gboolean has_python = cup_plan_has_python(plan);
    g_autoptr(CupMachine) machine = probe_result(
        plan, (has_python ? CUP_PROBE_VALUES | CUP_PROBE_PYTHON | CUP_PROBE_BINARIES : 0) |
                  (runs_checks ? cup_verify_parts(&request) : 0));
    activate_toolkit(machine, cup_solution_choice(plan->solution, "cuda"));
    cup_packages_check_installed(plan->solution, &machine->python, proof->problems);
    proof->packages_fail = proof->problems->len > 0;
    if (has_python && proof->problems->len == 0)
        consult_doctor(plan, machine, corrections, proof);
    g_autoptr(GPtrArray) requested = requested_distributions(plan, machine);
    if (has_python && runs_work && proof->problems->len == 0 &&
        !try_imports(plan, machine, requested, corrections, proof, error))
        return NULL;
    if (has_python && runs_work && proof->problems->len == 0 &&
        !cup_plan_try_bystanders(plan, machine, corrections->failing_before, proof->problems,
                                 error))
        return NULL;
    if (!runs_checks || proof->problems->len > 0)
        return g_steal_pointer(&proof);
    proof->checks = cup_verify(machine, &request, error);
    return proof->checks != NULL ? g_steal_pointer(&proof) : NULL;
}

CupProof *
cup_plan_prove_imports(const CupPlan *plan, const CupMachine *machine, const GPtrArray *others,
                       GError **error)
{
    g_autoptr(CupProof) proof = cup_proof_new();
    g_autoptr(CupCorrections) unused = cup_corrections_new();
    g_autoptr(GPtrArray) names = requested_distributions(plan, machine);
    CUP_EACH (const char, name, others) {
        const CupPackage *package = cup_python_package(&machine->python, name);
        if (package != NULL)
            cup_texts_add_once(names, distribution_of(package));
    }
    return try_imports(plan, machine, names, unused, proof, error) ? g_steal_pointer(&proof) : NULL;
}
