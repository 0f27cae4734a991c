#include "apply/shell/activation.h"
#include "apply/shell/toolkit-variables.h"
#include "base/table.h"
#include "base/text.h"
#include "cli/change.h"
#include "cli/plan-options.h"
#include "cli/plan-report.h"
#include "cli/settings.h"
#include "cli/target.h"
#include "flow/choose.h"
#include "flow/fix.h"
#include "flow/prove.h"
#include "host/terminal.h"
#include "remedy/remedy.h"
#include "remedy/variables.h"
#include "report/doctor.h"
#include "report/findings.h"
#include "report/output.h"
#include "report/steps.h"
#include "rules/rules.h"
#include "store/toolkit-choice.h"

static const CupOption fix_options[] = {
    {"ignore-space", 0, CUP_OPTION_FLAG, NULL, N_("Go ahead even if the disks seem too full")},
    {NULL},
};

static gboolean
check_ids(const GPtrArray *ids, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    const GPtrArray *causes = cup_table("causes");
    CUP_EACH (const CupRow, row, causes)
        g_ptr_array_add(known, (gpointer)cup_row_text(row, "id"));
    CUP_EACH (const char, id, ids) {
        if (cup_texts_has(known, id))
            continue;
        const char *nearest = cup_text_nearest(id, known);
        if (nearest != NULL)
            return cup_fail_usage(error, _("unknown cause \"%s\"; did you mean \"%s\"?"), id,
                                  nearest);
        return cup_fail_usage(error,
                              _("unknown cause \"%s\"; cudaup doctor shows them in brackets"), id);
    }
    return TRUE;
}

static gboolean
provide_uv(const CupCall *call, const CupMachine *machine, const CupRepair *repair, GError **error)
{
    CupPlanOptions options = cup_call_plan_options(call);
    g_autoptr(GPtrArray) steps = cup_fix_uv_steps(&options, machine, repair);
    if (steps->len == 0)
        return TRUE;
    if (!cup_call_flag(call, "json")) {
        cup_print("%s\n",
                  _("cudaup has uv work out which packages go together, so that comes first:"));
        cup_print_steps(steps, cup_user_shell());
    }
    if (!cup_call_confirm(call, _("Go ahead?"), error))
        return FALSE;
    cup_fetch_uv(steps);
    return TRUE;
}

/* What cannot be installed does not hold up the other steps, if there are any. */
static gboolean
add_install_steps(const CupCall *call, const CupMachine *machine, CupRepair *repair,
                  CupPlan **planned, GError **error)
{
    CupPlanOptions options = cup_call_plan_options(call);
    g_autoptr(GPtrArray) refusals = cup_texts_new();
    const CupPlan *plan = *planned = cup_fix_plan_installs(&options, machine, repair, refusals);
    if (refusals->len > 0 && repair->steps->len == 0) {
        g_autofree char *all = cup_texts_join(refusals, "\n");
        return cup_fail(error, "%s", all);
    }
    CUP_EACH (const char, refusal, refusals)
        cup_tell("%s", refusal);
    if (plan != NULL && cup_plan_has_python(plan) && !cup_call_flag(call, "json"))
        cup_print_plan(plan);
    return TRUE;
}

static gboolean
switches_toolkit(const GPtrArray *steps)
{
    CUP_EACH (const CupStep, step, steps)
        if (g_str_equal(step->kind, "use"))
            return TRUE;
    return FALSE;
}

/* Gives this process the variables that a new shell will have, and returns the commands that do the
 * same in the shell that is open. */
static GPtrArray *
mend_own_variables(const CupMachine *machine, const CupRepair *repair)
{
    GPtrArray *commands = cup_texts_new();
    const char *last = NULL;
    CUP_EACH (const CupVariableChange, change, repair->edited) {
        const char *name = change->name;
        g_autofree char *value = cup_variable_mended(machine, change, g_getenv(name));
        g_autofree char *command = cup_variable_command(machine, change, g_getenv(name));
        /* After an entry is taken off, the command holds the whole value. */
        if (cup_equal(name, last) && change->action == CUP_VARIABLE_REMOVE)
            g_ptr_array_remove_index(commands, commands->len - 1);
        last = cup_texts_has(commands, command) ? NULL : name;
        cup_texts_add_once(commands, command);
        if (value != NULL)
            g_setenv(name, value, TRUE);
        else
            g_unsetenv(name);
    }
    g_autoptr(CupToolkit) toolkit =
        switches_toolkit(repair->steps) ? cup_toolkit_default(NULL) : NULL;
    if (toolkit != NULL) {
        cup_toolkit_variables_enter(toolkit);
        cup_texts_add(commands, cup_env_command(machine->system.shell));
    }
    return commands;
}

/* The doctor imports nothing, so its silence does not show that the new packages work. */
static GPtrArray *
import_problems(const CupPlan *plan, const CupMachine *machine, const CupRepair *repair)
{
    GPtrArray *problems = cup_texts_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(CupProof) proof = cup_plan_prove_imports(plan, machine, repair->subjects, &error);
    if (proof != NULL)
        cup_texts_add_all(problems, proof->problems);
    else
        cup_texts_add(problems, error->message);
    return problems;
}

/* `installed` is the plan that was carried out, or NULL. */
static int
report(const CupCall *call, const CupMachine *machine, const CupRepair *repair,
       const CupPlan *installed, const GPtrArray *shell_commands)
{
    const GPtrArray *steps = repair->steps;
    g_autoptr(GPtrArray) findings = cup_judge(machine, FALSE);
    cup_remedy_advise(machine, findings);
    g_autoptr(GPtrArray) problems =
        installed != NULL && cup_plan_has_python(installed) && cup_findings_ok(findings)
            ? import_problems(installed, machine, repair)
            : cup_texts_new();
    gboolean only_shown = cup_call_flag(call, "dry-run") && steps->len > 0;
    gboolean ok = only_shown || (cup_findings_ok(findings) && problems->len == 0);
    if (cup_call_flag(call, "json")) {
        g_autoptr(json_t) result = cup_result_json(ok);
        json_object_set_new(result, "steps", cup_steps_json(steps));
        json_object_set_new(result, "findings", cup_findings_json(findings));
        json_object_set_new(result, "problems", cup_json_texts(problems));
        json_object_set_new(result, "shell", cup_json_texts(shell_commands));
        cup_print_json(result);
    } else if (!only_shown) {
        cup_print("%s\n",
                  steps->len > 0 ? "" : _("There is nothing that cudaup can fix by itself.\n"));
        if (problems->len == 0)
            cup_print_doctor(machine, findings, FALSE);
        CUP_EACH (const char, problem, problems)
            cup_print_styled(CUP_STYLE_BAD, "%s\n", problem);
        if (problems->len > 0)
            cup_print("%s\n", _("What was installed stays in place; cudaup undo takes it back."));
        if (shell_commands->len > 0)
            cup_print("\n%s\n", _("That holds for new shells. In this one, run:"));
        CUP_EACH (const char, command, shell_commands)
            cup_print_whole("  %s\n", command);
        /* The Python that the user has been running is as it was. */
        if (ok && installed != NULL && cup_plan_has_python(installed) &&
            !installed->environment->exists)
            cup_print_how_to_use(installed->environment);
    }
    return ok ? 0 : 1;
}

static int
run(const CupCall *call, GError **error)
{
    g_autoptr(CupMachine) machine =
        check_ids(call->operands, error) && cup_call_load_settings(call, error)
            ? cup_call_existing_machine(call, CUP_PROBE_ALL, error)
            : NULL;
    if (machine == NULL)
        return CUP_ERROR_USAGE;
    g_autoptr(CupRepair) repair = cup_fix_repair(machine, call->operands);
    g_autoptr(CupPlan) plan = NULL;
    if (!provide_uv(call, machine, repair, error) ||
        !add_install_steps(call, machine, repair, &plan, error) ||
        !cup_call_change(call, repair->steps, "fix", error))
        return CUP_ERROR_FAILED;

    gboolean changed = repair->steps->len > 0 && !cup_call_flag(call, "dry-run");
    g_autoptr(GPtrArray) commands = changed ? mend_own_variables(machine, repair) : cup_texts_new();
    g_autoptr(CupMachine) after = changed ? cup_call_machine(call, CUP_PROBE_ALL, NULL) : NULL;
    return report(call, changed ? after : machine, repair, changed ? plan : NULL, commands);
}

const CupCommand cup_command_fix = {
    .name = "fix",
    .operands = "[ID...]",
    .summary = N_("Repair what the doctor finds"),
    .description =
        N_("Without an ID it mends every error and warning that it can. It shows the steps "
           "and asks first; cudaup undo takes them back."),
    .options = {fix_options, cup_change_options, cup_mirror_options, cup_python_options,
                cup_stated_options},
    .run = run,
};
