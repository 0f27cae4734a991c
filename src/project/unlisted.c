#include "project/unlisted.h"
#include "base/table.h"
#include "base/text.h"
#include "catalog/packages.h"
#include "host/files.h"
#include "project/reading.h"

/* The scripts that import the module named like this package, outside any function or try. */
static guint
count_importers(const CupSourceTree *tree, const char *package)
{
    /* A normalized name has nothing else that is special in a pattern. */
    g_autofree char *module = cup_text_replace(package, "-", "_");
    g_autofree char *pattern = g_strdup_printf("^(import|from) (?i:%s)\\b", module);
    guint count = 0;
    CUP_EACH (const char, script, tree->scripts) {
        g_autofree char *text = cup_file_peek(script);
        count += cup_matches(text, pattern);
    }
    return count;
}

static gboolean
is_listed(const CupProject *project, const char *name)
{
    CUP_EACH (const CupRequirement, requirement, project->requirements)
        if (requirement->name != NULL && g_str_equal(cup_distribution_package(requirement->name),
                                                     cup_distribution_package(name)))
            return TRUE;
    return FALSE;
}

static gboolean
may_grow(const CupProject *project)
{
    return !project->locked && !project->require_hashes;
}

static void
add_imported(CupProject *project, const char *name)
{
    g_ptr_array_add(project->requirements, cup_requirement_parse(name, NULL, NULL));
    cup_project_note(project, _("%s is added: the code imports it, and no list names it."), name);
}

void
cup_project_add_imported_framework(CupProject *project, const CupSourceTree *tree,
                                   const GPtrArray *names)
{
    const GPtrArray *rows = cup_table("imported-frameworks");
    CUP_EACH (const CupRow, row, rows)
        if (!may_grow(project) || is_listed(project, cup_row_text(row, "requirement")))
            return;
    const char *framework = NULL;
    guint most = 0;
    CUP_EACH (const CupRow, row, rows) {
        guint count = count_importers(tree, cup_row_text(row, "module"));
        framework = count > most ? cup_row_text(row, "requirement") : framework;
        most = MAX(most, count);
    }
    if (framework == NULL)
        return;
    add_imported(project, framework);
    CUP_EACH (const char, name, cup_known_packages()) {
        const char *module = cup_package_quirk(name, "module");
        if (cup_equal(cup_package_quirk(name, "base"), framework) && module != NULL &&
            !cup_texts_has(names, module) && !is_listed(project, name) &&
            count_importers(tree, module) > 0)
            add_imported(project, name);
    }
}

void
cup_project_compare_with_readme(CupProject *project, const CupProject *readme,
                                const CupSourceTree *tree, gboolean is_package)
{
    g_autoptr(GPtrArray) unlisted = cup_texts_new();
    CUP_EACH (const CupRequirement, requirement, readme->requirements) {
        const char *name = requirement->name;
        if (requirement->kind != CUP_FROM_INDEX || name == NULL || is_listed(project, name) ||
            count_importers(tree, name) == 0)
            continue;
        if (cup_package_quirk(name, "base") != NULL && !is_package && may_grow(project))
            add_imported(project, name);
        else
            cup_texts_add_once(unlisted, name);
    }
    CUP_EACH (const char, spec, readme->conda_packages) {
        g_autofree char *name = cup_text_match(spec, "\\A([\\w-]+)");
        if (name != NULL && project->conda_packages->len == 0 && count_importers(tree, name) > 0)
            cup_texts_add_once(unlisted, name);
    }
    g_autofree char *list = cup_texts_join(unlisted, ", ");
    if (unlisted->len > 0)
        cup_project_note(
            project,
            _("The README also installs %s, which the code imports and no list names. The README says how."),
            list);
}
