#include "flow/builds.h"
#include "apply/python/wheel-build.h"
#include "base/quote.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/cuda.h"
#include "catalog/visual-studio.h"
#include "flow/toolkit.h"
#include "probe/python/interpreter.h"
#include "probe/toolkit/receipts.h"
#include "project/specs.h"
#include "steps/compiler.h"
#include "steps/toolkits.h"

/* Most requests need no toolkit, so the machine's may not have been looked for yet. */
static CupMachine *
with_toolkits(const CupPlan *plan)
{
    CupMachine *machine = cup_record_copy(&cup_machine_schema, plan->machine);
    if (machine->compilers_fact.state != CUP_UNKNOWN || plan->environment->described)
        return machine;
    g_autoptr(CupMachine) probed =
        cup_probe(&(CupProbeRequest){CUP_PROBE_VALUES | CUP_PROBE_TOOLKITS});
    CupMachine old = *machine;
    machine->toolkits = probed->toolkits;
    machine->compilers = probed->compilers;
    machine->compilers_fact = probed->compilers_fact;
    machine->visual_studios = probed->visual_studios;
    probed->toolkits = old.toolkits;
    probed->compilers = old.compilers;
    probed->compilers_fact = old.compilers_fact;
    probed->visual_studios = old.visual_studios;
    return machine;
}

/* What a later minor version compiles may call functions that torch's runtime lacks. */
static gboolean
suits(const char *version, const CupSourcePackage *source)
{
    g_autofree char *minor = cup_version_minor(version);
    CUP_EACH (const char, target, source->targets)
        if (cup_cuda_targets_sm(version, cup_version_part(target, 0)) == CUP_NO)
            return FALSE;
    return cup_version_part(version, 0) == cup_version_part(source->cuda, 0) &&
           (cup_version_within(version, source->cuda) ||
            cup_version_compare(minor, source->cuda) < 0);
}

/* One in a Python environment may be no more than nvcc. */
static CupToolkit *
installed_toolkit(const CupMachine *machine, const CupSourcePackage *source)
{
    const CupToolkit *best = NULL;
    CUP_EACH (const CupToolkit, toolkit, machine->toolkits)
        if (toolkit->version != NULL && toolkit->nvcc != NULL && toolkit->path != NULL &&
            (toolkit->managed || cup_equal(toolkit->source, "system")) &&
            suits(toolkit->version, source) &&
            (best == NULL || cup_version_compare(toolkit->version, best->version) > 0))
            best = toolkit;
    return best != NULL ? cup_record_copy(&cup_toolkit_schema, best) : NULL;
}

static CupToolkit *
stored_toolkit(const char *version)
{
    CupToolkit *toolkit = cup_toolkit_new();
    toolkit->version = g_strdup(version);
    toolkit->path = cup_store_path("cuda", version);
    toolkit->managed = TRUE;
    return toolkit;
}

static CupToolkit *
add_toolkit_steps(CupPlan *plan, const CupMachine *machine, const CupSourcePackage *source,
                  GError **error)
{
    g_autoptr(CupRequest) request = cup_request_new();
    g_autofree char *spec = g_strconcat("cuda@", source->cuda, NULL);
    g_ptr_array_add(request->specs, cup_spec_parse(spec, NULL));
    request->new_environment = request->no_ways_out = TRUE;
    g_autoptr(CupSolution) solution = cup_solve(machine, request);
    if (solution->conflicts->len > 0) {
        cup_fail(error, "%s", (char *)solution->conflicts->pdata[0]);
        return NULL;
    }
    /* No SPEC names it, so it brings no advice on using it, and no compiler but the one below. */
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    CupToolkitOrder order = {machine, solution, none};
    g_autoptr(CupStoreChanges) changes = cup_plan_find_store_changes(plan, &order, TRUE, error);
    if (changes == NULL || !cup_toolkit_steps(&order, changes, plan->steps, plan->hints, error))
        return NULL;
    CupToolkit *toolkit = stored_toolkit(changes->cuda);
    /* NVIDIA's installer for Windows has a folder of its own. */
    if (!changes->in_store) {
        g_autofree char *minor = cup_version_minor(changes->cuda);
        cup_take(
            &toolkit->path,
            g_strconcat("C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA\\v", minor, NULL));
    }
    return toolkit;
}

static CupToolkit *
provide_toolkit(CupPlan *plan, const CupMachine *machine, const CupSourcePackage *source)
{
    const CupChoice *planned = cup_solution_choice(plan->solution, "cuda");
    if (planned != NULL && !planned->kept && suits(planned->version, source) &&
        cup_platform_is_linux(machine->system.platform))
        return stored_toolkit(planned->version);
    g_autoptr(GError) problem = NULL;
    CupToolkit *installed = installed_toolkit(machine, source);
    CupToolkit *toolkit =
        installed != NULL ? installed : add_toolkit_steps(plan, machine, source, &problem);
    if (toolkit == NULL)
        cup_texts_addf(plan->conflicts,
                       _("%s has to be compiled with CUDA %s, and that toolkit cannot be had: %s"),
                       cup_source_title(source), source->cuda, problem->message);
    else if (!plan->environment->described)
        cup_compiler_steps(machine, toolkit->version, installed, source->torch, plan->steps);
    return toolkit;
}

static void
choose_visual_studio(CupPlan *plan, const CupMachine *machine, const CupToolkit *toolkit,
                     const char *title, CupStep *step)
{
    const CupVisualStudio *studio = NULL;
    const CupToolset *toolset = cup_machine_toolset(machine, toolkit, &studio);
    if (toolset != NULL && studio->path != NULL && strpbrk(studio->path, "\"%") == NULL) {
        g_autofree char *vcvars =
            g_strconcat(studio->path, "\\VC\\Auxiliary\\Build\\vcvarsall.bat", NULL);
        g_autofree char *minor = cup_version_minor(toolset->version);
        cup_map_set(step->details, "vcvars", vcvars);
        cup_map_set(step->details, "toolset", minor);
        return;
    }
    const CupRow *tools = cup_build_tools_for(toolkit);
    g_autoptr(GPtrArray) argv =
        tools != NULL ? cup_winget_command(cup_row_text(tools, "winget")) : NULL;
    g_autofree char *command = argv != NULL ? cup_quote_command(CUP_SHELL_POWERSHELL, argv) : NULL;
    g_autofree char *minor = cup_version_minor(toolkit->version);
    GPtrArray *texts = plan->environment->described ? plan->notes : plan->conflicts;
    cup_texts_addf(texts,
                   _("Compiling %s takes a C++ toolset of Visual Studio that CUDA %s accepts."),
                   title, minor);
    if (command != NULL)
        cup_texts_addf(texts, _("To install the Build Tools %s: %s"), cup_row_text(tools, "year"),
                       command);
}

GPtrArray *
cup_plan_take_sources(CupPlan *plan)
{
    if (plan->resolution != NULL)
        return g_ptr_array_ref(plan->resolution->sources);
    GPtrArray *sources = cup_records_new(&cup_source_package_schema);
    const CupChoice *torch = cup_solution_choice(plan->solution, "torch");
    if (!plan->options.only_shown || torch == NULL || torch->cuda == NULL)
        return sources;
    for (guint i = plan->unjudged->len; i-- > 0;) {
        const CupRequirement *folder = plan->unjudged->pdata[i];
        if (!folder->has_cuda_sources || !folder->builds_with_torch ||
            !cup_requirement_may_apply(folder, plan->machine))
            continue;
        CupSourcePackage *source = cup_source_package_new();
        g_ptr_array_insert(sources, 0, source);
        source->name = g_strdup(folder->name);
        source->kind = CUP_FROM_FOLDER;
        source->address = g_strdup(folder->address);
        source->torch = g_strjoin("+", torch->version, torch->variant, NULL);
        source->cuda = cup_version_minor(torch->cuda);
        source->pending = TRUE;
        cup_source_aim(source, plan->machine);
        g_ptr_array_remove_index(plan->unjudged, i);
    }
    return sources;
}

/* Better said now than after gigabytes of downloads. */
static void
check_headers(CupPlan *plan, const CupSourcePackage *source)
{
    const CupPython *python = &plan->machine->python;
    g_autofree char *series = cup_python_series(python);
    if (plan->environment->described || (plan->environment->conda && !plan->environment->exists) ||
        !cup_platform_is_linux(plan->machine->system.platform) ||
        !cup_equal(series, plan->solution->python))
        return;
    g_autofree char *missing = cup_interpreter_missing_header(python);
    if (missing != NULL)
        cup_texts_addf(
            plan->obstacles,
            _("Compiling %s takes %s, which is missing. Install python%s-dev (on Fedora, python%s-devel), or use a conda environment: --conda-env NAME"),
            cup_source_title(source), missing, series, series);
}

void
cup_plan_add_build_steps(CupPlan *plan, const GPtrArray *sources)
{
    g_autoptr(CupMachine) machine = NULL;
    g_autoptr(CupToolkit) toolkit = NULL;
    CUP_EACH (const CupSourcePackage, source, sources) {
        if (!source->pending || plan->conflicts->len > 0)
            continue;
        if (source->cuda == NULL) {
            cup_steps_add_build(plan->steps, plan->environment, source);
            continue;
        }
        if (machine == NULL) {
            machine = with_toolkits(plan);
            check_headers(plan, source);
        }
        if (toolkit == NULL || !suits(toolkit->version, source)) {
            cup_toolkit_free(toolkit);
            toolkit = provide_toolkit(plan, machine, source);
        }
        if (toolkit == NULL)
            return;
        CupStep *step = cup_steps_add_build(plan->steps, plan->environment, source);
        cup_map_set(step->details, "toolkit", toolkit->path);
        cup_map_set(step->details, "toolkit-version", toolkit->version);
        if (machine->system.platform == CUP_WINDOWS_X86_64)
            choose_visual_studio(plan, machine, toolkit, cup_source_title(source), step);
    }
}

gboolean
cup_plan_compiles_kernels(const CupPlan *plan)
{
    for (guint i = 0; plan->resolution != NULL && i < plan->resolution->sources->len; i++) {
        const CupSourcePackage *source = plan->resolution->sources->pdata[i];
        if (source->pending && source->cuda != NULL)
            return TRUE;
    }
    return FALSE;
}

char *
cup_plan_correct_failed_build(const CupPlan *plan, CupCorrections *corrections)
{
    CUP_EACH (const CupStep, step, plan->steps) {
        g_autoptr(CupSourcePackage) source = step->failed && g_str_equal(step->kind, "build")
                                                 ? cup_build_step_source(step, NULL)
                                                 : NULL;
        if (source != NULL && source->release_for_torch != NULL) {
            cup_texts_addf(corrections->constraints, "%s==%s", source->name,
                           source->release_for_torch);
            return g_strdup_printf(_("%s %s is older than torch %s, so the next attempt takes %s."),
                                   source->name, source->version, source->torch,
                                   source->release_for_torch);
        }
        if (source == NULL || source->next_wheel == NULL)
            continue;
        cup_texts_addf(corrections->constraints, "%s>=%s", source->name, source->next_wheel);
        return g_strdup_printf(
            _("%s has wheels from %s on, so the next attempt takes one of those."), source->name,
            source->next_wheel);
    }
    return NULL;
}
