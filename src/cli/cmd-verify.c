#include "cli/json-report.h"
#include "cli/target.h"
#include "host/terminal.h"
#include "report/checks.h"
#include "report/findings.h"
#include "report/output.h"
#include "verify/verify.h"

#define MOST_SECONDS 86400

static const CupOption options[] = {
    {"full", 0, CUP_OPTION_FLAG, NULL,
     N_("Add the throughput runs, the checks of a job and the profilers")},
    {"require-gpu", 0, CUP_OPTION_FLAG, NULL, N_("Make it an error if no GPU is usable")},
    {"timeout", 0, CUP_OPTION_VALUE, "SECONDS", N_("Give up on a check after this long")},
    {"duration", 0, CUP_OPTION_VALUE, "SECONDS", N_("How long burn runs; a minute by default")},
    {NULL},
};

static gboolean
read_seconds(const CupCall *call, const char *option, int *seconds, GError **error)
{
    const char *typed = cup_call_value(call, option);
    guint64 number = 0;
    if (typed != NULL && !g_ascii_string_to_unsigned(typed, 10, 1, MOST_SECONDS, &number, NULL))
        return cup_fail_usage(error, _("--%s takes whole seconds from 1 to %d, not \"%s\""), option,
                              MOST_SECONDS, typed);
    *seconds = (int)number;
    return TRUE;
}

static void
print_json(const CupCall *call, const GPtrArray *checks)
{
    g_autoptr(json_t) result = cup_result_json(cup_checks_ok(checks));
    g_autoptr(GPtrArray) findings = cup_checks_findings(checks);
    json_object_set_new(result, "checks", cup_checks_json(checks));
    json_object_set_new(result, "findings", cup_findings_json(findings));
    cup_call_print_report(call, NULL, result);
}

static int
run(const CupCall *call, GError **error)
{
    CupVerifyRequest request = {.names = call->operands,
                                .full = cup_call_flag(call, "full"),
                                .require_gpu = cup_call_flag(call, "require-gpu")};
    if (!read_seconds(call, "timeout", &request.deadline_s, error) ||
        !read_seconds(call, "duration", &request.duration_s, error))
        return CUP_ERROR_USAGE;
    g_autoptr(CupMachine) machine =
        cup_call_existing_machine(call, cup_verify_parts(&request), error);
    if (machine == NULL)
        return CUP_ERROR_USAGE;

    if (cup_is_terminal(stderr))
        cup_tell("%s", _("Running the checks..."));
    g_autoptr(GPtrArray) checks = cup_verify(machine, &request, error);
    if (checks == NULL)
        return CUP_ERROR_USAGE;
    if (cup_call_flag(call, "json"))
        print_json(call, checks);
    else
        cup_print_checks(checks);
    return cup_checks_ok(checks) ? 0 : 1;
}

const CupCommand cup_command_verify = {
    .name = "verify",
    .operands = "[CHECK...]",
    .summary = N_("Test the GPU and its software with real work"),
    .description =
        N_("Without names, these checks run: device, kernel, memory, nbody, tensor-core, "
           "nvcc, cublas, cudnn, torch, tensorflow, jax, pyg and imports. --full adds "
           "front-ends, compile, dataloader, nccl, ncu and nsys. burn runs only by name. Software "
           "that is not installed is skipped, and a skip is not a pass.\n"
           "\n"
           "  cudaup verify\n"
           "  cudaup verify torch pyg --require-gpu\n"
           "  cudaup verify --full\n"
           "  cudaup verify burn --duration 600"),
    .options = {options, cup_python_options, cup_identify_options},
    .run = run,
};
