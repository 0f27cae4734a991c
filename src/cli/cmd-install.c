#include "base/text.h"
#include "cli/change.h"
#include "cli/plan-options.h"
#include "cli/plan-report.h"
#include "cli/settings.h"
#include "cli/target.h"
#include "flow/install.h"
#include "host/terminal.h"
#include "report/checks.h"
#include "report/output.h"
#include "report/steps.h"
#include "verify/verify.h"

#define IMPORTED_SHOWN 8

static const CupOption options[] = {
    {"locked", 0, CUP_OPTION_FLAG, NULL, N_("Fail if no solution in cudaup.lock can run here")},
    {"no-lock", 0, CUP_OPTION_FLAG, NULL, N_("Leave cudaup.lock as it is")},
    {"no-verify", 0, CUP_OPTION_FLAG, NULL,
     N_("Do not import the packages or run real work afterwards")},
    {"verify", 0, CUP_OPTION_FLAG, NULL, N_("Prove a project again, though nothing has changed")},
    {"ignore-space", 0, CUP_OPTION_FLAG, NULL, N_("Go ahead even if the disks seem too full")},
    {NULL},
};

static CupPlan *
read_plan(gconstpointer call, GError **error)
{
    return cup_call_plan(call, error);
}

static void
show(gconstpointer call, const CupPlan *plan, const GPtrArray *steps)
{
    if (cup_call_flag(call, "json"))
        return;
    if (plan != NULL)
        cup_print_plan(plan);
    else
        cup_print("%s\n",
                  _("cudaup has uv work out which packages go together, so that comes first:"));
    cup_print_steps(steps, cup_user_shell());
}

static gboolean
confirm(gconstpointer call, GError **error)
{
    return cup_call_confirm(call, _("Go ahead?"), error);
}

static void
print_proof(const CupInstall *install)
{
    const CupPlan *plan = install->plan;
    const CupProof *proof = install->proof;
    cup_print("%s\n",
              plan->steps->len == 0 && !install->changed ? _("It is all in place already.\n") : "");
    g_autofree char *imported = cup_texts_join(proof->imported, ", ");
    if (proof->imported->len > IMPORTED_SHOWN)
        cup_print_styled(CUP_STYLE_GOOD, _("%u packages that were asked for import.\n"),
                         proof->imported->len);
    else if (proof->imported->len > 0)
        cup_print_styled(CUP_STYLE_GOOD, _("Imported without an error: %s\n"), imported);
    if (proof->checks != NULL) {
        cup_print_checks(proof->checks);
        cup_print("\n");
    }
    CUP_EACH (const char, note, proof->notes)
        cup_print(_("note: %s\n"), note);
    CUP_EACH (const char, problem, proof->problems)
        cup_print_styled(CUP_STYLE_BAD, "%s\n", problem);
    if (!install->ok && install->changed)
        cup_print("%s\n", _("What was installed stays in place; cudaup undo takes it back."));
    CUP_EACH (const char, hint, plan->hints)
        cup_print("%s\n", hint);
    if (install->ok && cup_plan_has_python(plan))
        cup_print_how_to_use(plan->environment);
}

static json_t *
attempts_json(const CupInstall *install)
{
    json_t *attempts = json_array();
    CUP_EACH (const CupFailedAttempt, attempt, install->attempts) {
        g_autoptr(json_t) plan = cup_plan_json(attempt->plan, cup_user_shell());
        json_array_append_new(attempts, json_pack("{sO sO sO so so}", "packages",
                                                  json_object_get(plan, "packages"), "resolved",
                                                  json_object_get(plan, "resolved"), "steps",
                                                  json_object_get(plan, "steps"), "problems",
                                                  cup_json_texts(attempt->proof->problems), "retry",
                                                  cup_json_text(attempt->proof->retry)));
    }
    return attempts;
}

static void
print_json(const CupInstall *install, const GError *error)
{
    const CupProof *proof = install->proof;
    g_autoptr(json_t) result = cup_plan_json(install->plan, cup_user_shell());
    json_t *notes = json_object_get(result, "notes");
    for (guint i = 0; proof != NULL && i < proof->notes->len; i++)
        json_array_append_new(notes, cup_json_text(proof->notes->pdata[i]));
    CUP_EACH (const char, line, install->ending)
        json_array_append_new(notes, cup_json_text(line));
    json_object_set_new(result, "ok", json_boolean(install->ok));
    json_object_set_new(result, "checks",
                        proof != NULL && proof->checks != NULL ? cup_checks_json(proof->checks)
                                                               : json_array());
    json_object_set_new(result, "problems",
                        proof != NULL ? cup_json_texts(proof->problems) : json_array());
    json_object_set_new(result, "attempts", attempts_json(install));
    if (error != NULL)
        json_object_set_new(result, "error", cup_json_text(error->message));
    cup_print_json(result);
}

static int
run(const CupCall *call, GError **error)
{
    CupInstallOptions how = {read_plan,
                             show,
                             confirm,
                             call,
                             .agreed = cup_call_flag(call, "yes"),
                             .runs_work = !cup_call_flag(call, "no-verify"),
                             .proves_again = cup_call_flag(call, "verify"),
                             .writes_lock = !cup_call_flag(call, "no-lock")};
    g_autoptr(CupInstall) install = cup_install(&how, error);
    g_autofree char *ending = cup_texts_join(install->ending, "\n");
    if (*error != NULL && install->ending->len > 0)
        cup_take(&(*error)->message, g_strconcat((*error)->message, "\n", ending, NULL));
    if (install->plan == NULL)
        return 1;
    if (cup_call_flag(call, "json")) {
        print_json(install, *error);
    } else {
        if (install->proof != NULL)
            print_proof(install);
        if (*error == NULL && !install->ok && install->ending->len > 0)
            cup_print_whole("%s\n", ending);
    }
    return install->ok ? 0 : 1;
}

const CupCommand cup_command_install = {
    .name = "install",
    .operands = "[SPEC... | FOLDER]",
    .summary = N_("Install packages or a project to fit this GPU, and test them"),
    .description =
        N_("A SPEC is a package, written as for pip, or cuda, cudnn or driver. Add @VERSION for "
           "one version. A FOLDER is a project. With neither, it installs what cudaup.lock holds.\n"
           "Python packages go into the active environment, or else into ./.venv. pip's options "
           "work too.\n\n"
           "  cudaup install .\n"
           "  cudaup install torch vllm\n"
           "  cudaup install -r requirements.txt\n"
           "  cudaup install cuda@12.4 cudnn nsight-compute"),
    .takes_pip_options = TRUE,
    .options = {cup_change_options, cup_plan_options, cup_mirror_options, options,
                cup_python_options, cup_stated_options},
    .run = run,
};
