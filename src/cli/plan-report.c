#include "cli/plan-report.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/packages.h"
#include "catalog/wheel.h"
#include "flow/plan-steps.h"
#include "host/terminal.h"
#include "report/output.h"
#include "report/steps.h"

/* A file's requirements are listed one by one only up to this many. */
#define REQUESTED_SHOWN 8
#define ASKERS_SHOWN 3

/* One line of the plan. */
typedef struct {
    CupChoice *choice;
    const char *sha256;
    gboolean labelled; /* its variant is written as a local label */
} Row;

static void
free_row(gpointer data)
{
    Row *row = data;
    cup_choice_free(row->choice);
    g_free(row);
}

static char *
reason_for(const GPtrArray *packages, const CupResolved *package)
{
    if (package->why != NULL)
        return g_strdup(package->why);
    if (package->kept)
        return g_strdup(_("Installed already."));
    g_autoptr(GPtrArray) askers = cup_texts_new();
    CUP_EACH (const char, name, package->required_by) {
        const CupResolved *asker = cup_resolved_find(packages, name);
        if (asker != NULL && asker->requested && askers->len < ASKERS_SHOWN)
            cup_texts_add(askers, name);
    }
    for (guint i = 0, others = askers->len > 0 ? 0 : ASKERS_SHOWN;
         i < MIN(package->required_by->len, others); i++)
        cup_texts_add(askers, package->required_by->pdata[i]);
    g_autofree char *list = cup_texts_join(askers, ", ");
    if (askers->len > 0 && (!package->requested || cup_is_python_package(package->name)))
        return g_strdup_printf(_("It goes with %s."), list);
    if (package->uses_gpu && package->cuda != NULL)
        return g_strdup(_("Its GPU code runs here."));
    if (cup_equal(package->replaces, package->version) && package->version != NULL)
        return g_strdup(_("Its files are written again."));
    return g_strdup(package->requested ? _("It was asked for.")
                                       : _("What is installed needs this version."));
}

static void
describe_resolved(Row *row, const GPtrArray *packages, const CupResolved *package)
{
    CupChoice *choice = row->choice;
    cup_take(&choice->why, reason_for(packages, package));
    choice->kept = package->kept;
    if (choice->replaces == NULL)
        choice->replaces = g_strdup(package->replaces);
    g_autoptr(CupWheel) wheel = package->file != NULL ? cup_wheel_parse(package->file) : NULL;
    cup_take(&choice->tags, wheel != NULL && !package->kept ? cup_wheel_tags(wheel) : NULL);
    cup_set(&choice->file, package->kept ? NULL : package->file);
    row->sha256 = package->sha256;
}

static Row *
row_of(const GPtrArray *packages, const CupResolved *package)
{
    Row *row = g_new0(Row, 1);
    CupChoice *choice = row->choice = cup_choice_new();
    const char *label = cup_resolved_label(package);
    choice->name = g_strdup(package->name != NULL ? package->name : cup_path_name(package->line));
    choice->version = cup_resolved_release(package);
    choice->variant = label != NULL           ? g_strdup(label)
                      : package->cuda != NULL ? g_strconcat("cuda", package->cuda, NULL)
                                              : NULL;
    row->labelled = label != NULL;
    describe_resolved(row, packages, package);
    return row;
}

/* The solver's choices, then every other GPU package. With `notable`, also what is replaced, and
 * what was asked for if that is not too much. */
static GPtrArray *
rows_of(const CupPlan *plan, gboolean notable)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(free_row);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    const GPtrArray *packages = plan->resolution != NULL ? plan->resolution->packages : none;
    CUP_EACH (const CupChoice, choice, plan->solution->choices) {
        Row *row = g_new(Row, 1);
        *row = (Row){cup_record_copy(&cup_choice_schema, choice),
                     cup_indexes_hash(plan->indexes, choice),
                     cup_product(choice->name) != NULL &&
                         (g_str_equal(choice->name, "torch") ||
                          cup_equal(cup_product(choice->name)->base, "torch"))};
        const CupResolved *package = cup_resolved_find(packages, choice->name);
        if (package != NULL && cup_is_python_package(choice->name))
            describe_resolved(row, packages, package);
        g_ptr_array_add(rows, row);
    }
    guint requested = 0;
    CUP_EACH (const CupResolved, package, packages)
        requested += package->requested;
    CUP_EACH (const CupResolved, package, packages) {
        gboolean listed = package->name != NULL && cup_is_python_package(package->name) &&
                          cup_solution_choice(plan->solution, package->name) != NULL;
        gboolean matters =
            package->replaces != NULL || (package->requested && requested <= REQUESTED_SHOWN);
        if (!listed && (package->uses_gpu || (notable && matters)))
            g_ptr_array_add(rows, row_of(packages, package));
    }
    return rows;
}

static gboolean
asks_for_python(const CupPlan *plan)
{
    CUP_EACH (const CupSpec, spec, plan->request->specs)
        if (cup_is_python_package(spec->name))
            return TRUE;
    return plan->project->requirements->len > 0;
}

static void
print_machine(const CupPlan *plan)
{
    const CupMachine *machine = plan->machine;
    g_autoptr(GPtrArray) facts = cup_texts_of(cup_platform_names[machine->system.platform], NULL);
    CUP_EACH (const CupGpu, gpu, machine->gpus)
        if (gpu->name != NULL)
            cup_texts_add_once(facts, gpu->name);
    if (machine->gpus_fact.state == CUP_ABSENT)
        cup_texts_add(facts, _("no GPU"));
    if (machine->driver.version != NULL)
        cup_texts_addf(facts, _("driver %s"), machine->driver.version);
    const char *python =
        plan->solution->python != NULL ? plan->solution->python : machine->python.version;
    if (python != NULL && (cup_plan_has_python(plan) || asks_for_python(plan)))
        cup_texts_addf(facts, "Python %s", python);
    g_autofree char *line = cup_texts_join(facts, ", ");
    cup_print(_("For %s:\n"), line);
}

static char *
build_of(const Row *row, CupPlatform platform)
{
    /* A Mac has only one build, and "cpu" would hide that it runs on MPS. */
    if (cup_platform_is_macos(platform))
        return g_strdup(row->choice->version);
    return g_strjoin(row->labelled ? "+" : " ", row->choice->version, row->choice->variant, NULL);
}

static void
print_rows(const GPtrArray *rows, CupPlatform platform)
{
    guint names = 0;
    guint builds = 0;
    CUP_EACH (const Row, row, rows) {
        g_autofree char *build = build_of(row, platform);
        names = MAX(names, cup_text_width(row->choice->name));
        builds = MAX(builds, cup_text_width(build));
    }
    CUP_EACH (const Row, row, rows) {
        const CupChoice *choice = row->choice;
        g_autofree char *build = build_of(row, platform);
        cup_print_styled(choice->kept ? CUP_STYLE_DIM : CUP_STYLE_GOOD, "  %s ",
                         choice->kept ? "=" : "+");
        cup_print_padded(choice->name, names + 2);
        cup_print_padded(build, builds + 2);
        cup_print("%s\n", choice->why != NULL ? choice->why : "");
        int indent = (int)(names + builds + 8);
        if (choice->replaces != NULL) {
            cup_print("%*s", indent, "");
            cup_print_styled(CUP_STYLE_WARN, _("replaces %s\n"), choice->replaces);
        }
        const char *wheel = choice->file != NULL ? choice->file : choice->tags;
        if (!choice->kept && wheel != NULL && cup_is_python_package(choice->name))
            cup_print_styled(CUP_STYLE_DIM, "%*s%s\n", indent, "", wheel);
    }
}

static void
print_size(const CupPlan *plan)
{
    gint64 size = cup_plan_download_size(plan);
    g_autofree char *amount = g_format_size(size);
    if (plan->resolution == NULL) {
        if (size > 0)
            cup_print(_("The Python packages come to about %s, with all that they need.\n"),
                      amount);
        return;
    }
    guint count = 0;
    gboolean is_exact = TRUE;
    CUP_EACH (const CupResolved, package, plan->resolution->packages) {
        count += !package->kept;
        is_exact &= package->kept || package->size > 0 || package->file == NULL;
    }
    if (count > 0 && size > 0 && !is_exact)
        cup_print(_("Python packages to install: %u, which come to about %s.\n"), count, amount);
    else if (count > 0 && size > 0)
        cup_print(_("Python packages to install: %u, which come to %s.\n"), count, amount);
    else if (count > 0)
        cup_print(_("Python packages to install: %u.\n"), count);
}

void
cup_print_plan(const CupPlan *plan)
{
    print_machine(plan);
    if (plan->conflicts->len == 0) {
        g_autoptr(GPtrArray) rows = rows_of(plan, TRUE);
        print_rows(rows, plan->machine->system.platform);
        print_size(plan);
    }
    cup_print("\n");
    CUP_EACH (const char, note, plan->notes)
        cup_print(_("note: %s\n"), note);
    if (plan->notes->len > 0)
        cup_print("\n");
    if (plan->conflicts->len > 0)
        cup_print_styled(CUP_STYLE_BAD, "%s\n", _("This cannot be installed:"));
    CUP_EACH (const char, conflict, plan->conflicts) {
        g_autoptr(GPtrArray) lines = cup_texts_split(conflict, "\n");
        CUP_EACH (const char, line, lines)
            cup_print("  %s\n", line);
    }
}

static json_t *
row_json(const Row *row)
{
    const CupChoice *choice = row->choice;
    const char *fields[][2] = {
        {"name", choice->name},         {"version", choice->version},
        {"variant", choice->variant},   {"why", choice->why},
        {"replaces", choice->replaces}, {"source", cup_source_names[choice->source]},
        {"tags", choice->tags},         {"file", choice->file},
        {"sha256", row->sha256},
    };
    json_t *object = json_object();
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(object, fields[i][0], cup_json_text(fields[i][1]));
    json_object_set_new(object, "kept", json_boolean(choice->kept));
    return object;
}

static json_t *
resolved_json(const CupResolution *resolution)
{
    json_t *packages = json_array();
    for (guint i = 0; resolution != NULL && i < resolution->packages->len; i++) {
        const CupResolved *package = resolution->packages->pdata[i];
        json_array_append_new(
            packages, json_pack("{so so sb so so sI}", "name", cup_json_text(package->name),
                                "version", cup_json_text(package->version), "kept", package->kept,
                                "replaces", cup_json_text(package->replaces), "file",
                                cup_json_text(package->file), "bytes", (json_int_t)package->size));
    }
    return packages;
}

json_t *
cup_plan_json(const CupPlan *plan, CupShell shell)
{
    gboolean ok = plan->conflicts->len == 0;
    const CupResolution *resolution = ok ? plan->resolution : NULL;
    json_t *result = cup_result_json(ok);
    json_t *packages = json_array();
    g_autoptr(GPtrArray) rows = ok ? rows_of(plan, FALSE) : g_ptr_array_new();
    CUP_EACH (const Row, row, rows)
        json_array_append_new(packages, row_json(row));
    json_object_set_new(result, "packages", packages);
    json_object_set_new(result, "resolved", resolved_json(resolution));
    json_object_set_new(result, "as_of",
                        cup_json_text(resolution != NULL ? resolution->as_of : NULL));
    json_object_set_new(result, "download_bytes",
                        json_integer(ok ? cup_plan_download_size(plan) : 0));
    json_object_set_new(result, "steps", cup_steps_json(plan->steps));
    json_object_set_new(result, "notes", cup_json_texts(plan->notes));
    json_object_set_new(result, "conflicts", cup_json_texts(plan->conflicts));
    json_object_set_new(result, "python", cup_json_text(ok ? plan->solution->python : NULL));
    if (ok && cup_plan_has_python(plan)) {
        g_autofree char *interpreter = cup_environment_python(plan->environment);
        g_autofree char *activate = cup_environment_activation(plan->environment, shell);
        json_object_set_new(
            result, "environment",
            json_pack("{so so so}", "path", cup_json_text(plan->environment->prefix), "interpreter",
                      cup_json_text(interpreter), "activate", cup_json_text(activate)));
    }
    return result;
}

void
cup_print_how_to_use(const CupEnvironment *environment)
{
    g_autofree char *activation = cup_environment_activation(environment, cup_user_shell());
    g_autofree char *interpreter = cup_environment_python(environment);
    cup_print("%s\n", _("To use it in this shell:"));
    cup_print_styled(CUP_STYLE_BOLD, "  %s\n", activation);
    cup_print("%s\n", _("The interpreter, for an editor or a notebook:"));
    cup_print_styled(CUP_STYLE_BOLD, "  %s\n", interpreter);
}
