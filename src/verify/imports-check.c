/* The checks that import packages: `imports` those with GPU code, and `front-ends` those that do
 * their GPU work through a framework. */
#include "base/text.h"
#include "catalog/packages.h"
#include "probe/python/survey.h"
#include "verify/child.h"
#include "verify/imports.h"
#include "verify/last-words.h"
#include "verify/rungs.h"

/* One that only serves another is proved by that one's import. */
static gboolean
is_checked(const CupPackage *package)
{
    return (package->uses_gpu || package->links_torch || package->cuda != NULL ||
            cup_package_has_role(package->name, "framework")) &&
           !package->is_accessory && !cup_package_is_nvidia(package->name);
}

const char *
cup_missing_imports(const CupMachine *machine)
{
    if (machine->python.fact.state == CUP_UNREADABLE)
        return machine->python.fact.problem;
    CUP_EACH (const CupPackage, package, machine->python.packages)
        if (machine->python.executable != NULL && is_checked(package))
            return NULL;
    return _("no GPU package is installed");
}

static GPtrArray *
list_packages(const CupClimb *climb)
{
    GPtrArray *names = cup_texts_new();
    CUP_EACH (const CupPackage, package, climb->machine->python.packages) {
        const CupCheckRung *own = cup_check_rung(cup_check_for_package(package->name));
        gboolean has_own_check = own != NULL && own->run == cup_run_framework &&
                                 cup_verify_asks_for(climb->request, own->id);
        if (is_checked(package) && !has_own_check)
            cup_texts_add(names,
                          package->distribution != NULL ? package->distribution : package->name);
    }
    return names;
}

static GPtrArray *
list_front_ends(const CupMachine *machine)
{
    GPtrArray *names = cup_front_ends_list(machine);
    for (guint i = names->len; i-- > 0;) {
        const CupPackage *package =
            cup_python_package(&machine->python, cup_distribution_package(names->pdata[i]));
        if (package != NULL &&
            (package->uses_gpu || package->links_torch || cup_package_is_known(package->name)))
            g_ptr_array_remove_index(names, i);
    }
    return names;
}

/* A name that a dependency no longer has is the commonest way for an untouched package to break. */
static void
suspect_dependency(CupFinding *finding, const CupImportFailure *failure)
{
    if (!g_str_has_prefix(failure->message, "AttributeError") &&
        !g_str_has_prefix(failure->message, "ImportError: cannot import name"))
        return;
    CUP_EACH (const char, name, failure->named) {
        if (g_str_equal(name, failure->package))
            continue;
        cup_advise(finding, "match-dependency", "dependency", name, "package", failure->package,
                   NULL);
        return;
    }
}

/* Each failure is a finding of its own, which the diagnosis may replace by its cause. */
static void
add_failure(CupCheck *check, const CupImportFailure *failure)
{
    g_autoptr(GPtrArray) lines = cup_texts_split(failure->message, "\n");
    const char *cause = failure->timed_out ? "check-timeout"
                        : failure->crashed ? "check-crashed"
                                           : "check-failed";
    const char *headline = lines->pdata[failure->crashed ? lines->len - 1 : 0];
    CupFinding *finding = cup_findings_add(check->findings, cause, CUP_SEVERITY_ERROR,
                                           cup_distribution_package(failure->package), "%s: %s",
                                           failure->module, headline);
    g_autoptr(GPtrArray) words = cup_last_words(failure->output);
    CUP_EACH (const char, line, words)
        if (!g_str_equal(line, headline))
            cup_texts_addf(finding->evidence, "| %s", line);
    if (failure->missing_module != NULL)
        cup_advise(finding, "install-module", "module", failure->missing_module, NULL);
    else
        suspect_dependency(finding, failure);
    g_ptr_array_add(check->logs, g_strdup(failure->output));
}

static void
conclude(CupCheck *check, const CupImportOptions *options, const GPtrArray *failed,
         const GPtrArray *waiting)
{
    g_autofree char *passed = cup_texts_join(options->passed, ", ");
    g_autofree char *broken = cup_texts_join(failed, ", ");
    g_autofree char *unproved = cup_texts_join(waiting, ", ");
    json_object_set_new(check->metrics, "imported", cup_json_texts(options->passed));
    json_object_set_new(check->metrics, "called", cup_json_texts(options->called));
    json_object_set_new(check->metrics, "failed", cup_json_texts(failed));
    json_object_set_new(check->metrics, "need_gpu", cup_json_texts(waiting));
    if (failed->len > 0) {
        check->status = CUP_CHECK_FAIL;
        check->summary = g_strdup_printf(_("these do not work: %s"), broken);
    } else if (waiting->len > 0) {
        cup_check_skip(check, _("these cannot be imported without a GPU: %s"), unproved);
    } else if (options->passed->len == 0) {
        cup_check_skip(check, _("each GPU package here has a check of its own"));
    } else {
        cup_check_pass(check, _("imported %s"), passed);
    }
}

static void
import_all(const CupClimb *climb, CupCheck *check, const GPtrArray *names)
{
    g_autofree char *folder = cup_child_folder(climb, check, NULL);
    if (folder == NULL)
        return;
    g_autoptr(GPtrArray) passed = cup_texts_new();
    g_autoptr(GPtrArray) called = cup_texts_new();
    g_auto(GStrv) environment = cup_framework_environment(climb->target);
    CupImportOptions options = {folder,
                                cup_child_options(climb, check).deadline_ms / 1000,
                                cup_target_names[climb->target],
                                environment,
                                passed,
                                called};
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) failures = cup_imports_try_with(climb->machine, names, &options, &error);
    if (failures == NULL) {
        cup_check_fail(check, "check-failed", "%s", error->message);
        return;
    }
    g_autoptr(GPtrArray) failed = cup_texts_new();
    g_autoptr(GPtrArray) waiting = cup_texts_new();
    CUP_EACH (const CupImportFailure, failure, failures) {
        gboolean excused = failure->needs_gpu && climb->target != CUP_ON_CUDA;
        cup_texts_add(excused ? waiting : failed, failure->package);
        if (!excused)
            add_failure(check, failure);
    }
    conclude(check, &options, failed, waiting);
}

void
cup_run_imports(const CupClimb *climb, CupCheck *check)
{
    g_autoptr(GPtrArray) names = list_packages(climb);
    import_all(climb, check, names);
}

void
cup_run_front_ends(const CupClimb *climb, CupCheck *check)
{
    g_autoptr(GPtrArray) names = list_front_ends(climb->machine);
    if (names->len == 0)
        cup_check_skip(check, _("no package here is built on a framework"));
    else
        import_all(climb, check, names);
}
