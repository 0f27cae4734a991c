#include "resolve/relax.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "project/specs.h"
#include "resolve/dates.h"

#define MOST_ROUNDS 40
#define ROUNDS_PIN_BY_PIN 2
#define NEWEST_PYTHON_TRIED "3.12"

/* The request with some of its versions let go. */
typedef struct {
    CupProject *project;
    GPtrArray *asked;
    GPtrArray *preferences;
    GHashTable *released; /* from a name to the range that it had */
    CupPlatform platform;
    int rounds_pin_by_pin;
} Relaxed;

static gboolean
is_mentioned(const char *conflicts, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("(?<![\\w.-])%s(?![\\w-])", escaped);
    g_autofree char *title = g_strconcat(cup_package_title(name), " ", NULL);
    return g_regex_match_simple(pattern, conflicts, G_REGEX_RAW | G_REGEX_CASELESS, 0) ||
           (cup_is_python_package(name) && strstr(conflicts, title) != NULL);
}

/* The frameworks and their add-ons go first, and together: no one of them can move alone. */
static gboolean
should_go(const char *conflicts, const char *name, gboolean frameworks)
{
    const CupProduct *product = cup_is_python_package(name) ? cup_product(name) : NULL;
    if (frameworks != (product != NULL))
        return FALSE;
    return is_mentioned(conflicts, name) ||
           (product != NULL && product->base != NULL && is_mentioned(conflicts, product->base));
}

/* Code for an old PyG imports the extensions that came with it, and that later ones do without. */
static void
keep_extensions(Relaxed *relaxed, const char *name, const char *range)
{
    const GPtrArray *builds = cup_builds(name, relaxed->platform);
    CUP_EACH (const CupBuild, build, builds) {
        if (!cup_range_allows(range, build->version))
            continue;
        g_autoptr(GPtrArray) needs = cup_texts_split(build->needs, " ");
        CUP_EACH (const char, need, needs)
            if (cup_package_has_role(need, "extension") &&
                cup_requirements_find(relaxed->project->requirements, need) == NULL)
                cup_texts_add_once(relaxed->asked, need);
        return;
    }
}

static void
release(Relaxed *relaxed, const char *name, const char *range)
{
    g_autofree char *version = cup_text_match(range, "\\A===?([^+,*]+)(?:\\+|\\z)");
    g_autofree char *all = g_strjoin(",", range, cup_map_get(relaxed->released, name), NULL);
    g_autofree char *simplest = cup_range_simplify(all);
    cup_map_set(relaxed->released, name, simplest);
    if (version != NULL)
        cup_texts_addf(relaxed->preferences, "%s==%s", name, version);
}

static void
release_requirement(Relaxed *relaxed, CupRequirement *requirement)
{
    release(relaxed, requirement->name, requirement->range);
    cup_set(&requirement->range, NULL);
    g_ptr_array_set_size(requirement->hashes, 0);
}

static gboolean
release_mentioned(Relaxed *relaxed, const char *conflicts, gboolean frameworks)
{
    guint before = g_hash_table_size(relaxed->released);
    GPtrArray *lists[] = {relaxed->project->requirements, relaxed->project->constraints};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
        CUP_EACH (CupRequirement, requirement, lists[i]) {
            if (requirement->range == NULL || !should_go(conflicts, requirement->name, frameworks))
                continue;
            if (frameworks)
                keep_extensions(relaxed, requirement->name, requirement->range);
            release_requirement(relaxed, requirement);
        }
    }
    /* Beside a project's files, a SPEC is the user's own word on what to move to. */
    for (guint i = 0; i < relaxed->asked->len && relaxed->project->files->len == 0; i++) {
        g_autoptr(CupSpec) spec = cup_spec_parse(relaxed->asked->pdata[i], NULL);
        if (spec->range == NULL || !cup_is_python_package(spec->name) ||
            !should_go(conflicts, spec->name, frameworks))
            continue;
        release(relaxed, spec->name, spec->range);
        cup_set((char **)&relaxed->asked->pdata[i], spec->name);
    }
    return g_hash_table_size(relaxed->released) > before;
}

/* A frozen environment has dozens of pins in the way, and each conflict names only a few. So after
 * some rounds all exact pins become preferences, which uv keeps wherever it can. */
static gboolean
release_others(Relaxed *relaxed, const char *conflicts)
{
    if (!release_mentioned(relaxed, conflicts, FALSE))
        return FALSE;
    if (++relaxed->rounds_pin_by_pin < ROUNDS_PIN_BY_PIN)
        return TRUE;
    CUP_EACH (CupRequirement, requirement, relaxed->project->requirements)
        if (cup_matches(requirement->range, "\\A==[^+,*]+\\z") &&
            !cup_is_python_package(requirement->name))
            release_requirement(relaxed, requirement);
    return TRUE;
}

/* A library such as PyG does not tell uv which torch it suits, so uv would keep its old release. */
static gboolean
forget_library_pins(Relaxed *relaxed)
{
    guint before = relaxed->preferences->len;
    for (guint i = before; i-- > 0;) {
        const char *pin = relaxed->preferences->pdata[i];
        g_autofree char *name = g_strndup(pin, strcspn(pin, "="));
        if (cup_is_python_package(name) && cup_product(name)->role == CUP_ROLE_LIBRARY)
            g_ptr_array_remove_index(relaxed->preferences, i);
    }
    return relaxed->preferences->len < before;
}

/* The first release that runs on a new GPU may need a newer Python than the project's. */
static gboolean
raise_python(Relaxed *relaxed, const CupResolver *resolver, const char *tried,
             const char *conflicts)
{
    CupProject *project = relaxed->project;
    g_autofree char *newer = g_strdup_printf(">=3.%d", cup_version_part(tried, 1) + 1);
    if (!resolver->request->any_python || cup_equal(project->python, newer) ||
        !(cup_python_is_retired(tried) || strstr(conflicts, "Python") != NULL) ||
        cup_version_compare(tried, NEWEST_PYTHON_TRIED) >= 0)
        return FALSE;
    if (resolver->project->python != NULL)
        cup_map_set(relaxed->released, "Python", resolver->project->python);
    cup_set(&project->python, newer);
    return TRUE;
}

/* A folder whose needs only its build tells has pins of its own, which only an override moves. */
static gboolean
override_released(Relaxed *relaxed, const CupResolver *resolver, const char *conflicts)
{
    GPtrArray *overrides = relaxed->project->overrides;
    guint before = overrides->len;
    g_autoptr(GPtrArray) names = cup_texts_keys(relaxed->released);
    gboolean has_folder = FALSE;
    CUP_EACH (const CupRequirement, requirement, relaxed->project->requirements)
        has_folder |= requirement->kind == CUP_FROM_FOLDER && !requirement->dependencies_known;
    CUP_EACH (const char, name, names)
        if (has_folder && resolver->environment->exists && !g_str_equal(name, "Python") &&
            is_mentioned(conflicts, name) && cup_requirements_find(overrides, name) == NULL)
            g_ptr_array_add(overrides, cup_requirement_parse(name, NULL, NULL));
    return overrides->len > before;
}

/* Old source code seldom compiles for a newer Python, so these move on to a release with wheels. */
static gboolean
release_outgrown(Relaxed *relaxed, const CupResolution *resolution)
{
    guint before = relaxed->project->only_binary->len;
    CUP_EACH (const char, pin, resolution->outgrown) {
        g_autofree char *name = g_strndup(pin, strcspn(pin, "="));
        cup_texts_add_once(relaxed->project->only_binary, name);
    }
    return relaxed->project->only_binary->len > before;
}

/* What is compiled against torch is tied to it, though no metadata says so. */
static gboolean
release_extensions(Relaxed *relaxed, const CupResolution *resolution)
{
    gboolean any = FALSE;
    CUP_EACH (const CupSourcePackage, source, resolution->sources)
        if (source->release_for_torch != NULL && g_hash_table_contains(relaxed->released, "torch"))
            any |= release_mentioned(relaxed, source->name, FALSE);
    return any;
}

/* NVIDIA's wheels go with the build of the framework, whatever a lock says. */
static gboolean
release_frameworks(Relaxed *relaxed, const char *conflicts)
{
    if (!release_mentioned(relaxed, conflicts, TRUE))
        return FALSE;
    CUP_EACH (CupRequirement, requirement, relaxed->project->requirements)
        if (requirement->name != NULL && cup_is_runtime_wheel(requirement->name))
            g_ptr_array_set_size(requirement->hashes, 0);
    g_autoptr(GPtrArray) unsaid = cup_texts_new();
    cup_project_drop_runtime_pins(relaxed->project, relaxed->asked, unsaid);
    return TRUE;
}

static void
list_moves(const Relaxed *relaxed, const CupResolution *resolution, GPtrArray *moves)
{
    g_autoptr(GPtrArray) names = cup_texts_keys(relaxed->released);
    CUP_EACH (const char, name, names) {
        const char *range = cup_map_get(relaxed->released, name);
        g_autofree char *label = cup_text_match(range, "(\\+[^,]*)");
        const CupResolved *package = cup_resolved_find(resolution->packages, name);
        if (g_str_equal(name, "Python") && !cup_range_allows(range, resolution->python))
            cup_texts_addf(moves, "Python%s → %s", range, resolution->python);
        if (package != NULL && package->version != NULL &&
            (!cup_range_allows(range, package->version) ||
             (label != NULL && !g_str_has_suffix(package->version, label))))
            cup_texts_addf(moves, "%s%s → %s", name, range, package->version);
    }
}

CupResolution *
cup_resolve_relaxed(const CupResolver *resolver, const CupResolution *refusal,
                    CupSolution **solution, GPtrArray *moves, char **last_conflicts)
{
    g_autoptr(CupProject) project = cup_record_copy(&cup_project_schema, resolver->project);
    g_autoptr(GPtrArray) asked = cup_texts_new();
    g_autoptr(GPtrArray) preferences = cup_texts_new();
    g_autoptr(GHashTable) released = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    cup_texts_add_all(asked, resolver->asked);
    project->require_hashes = FALSE;
    Relaxed relaxed = {project, asked, preferences, released, resolver->machine->system.platform};
    CupResolver loose = *resolver;
    loose.project = project;
    loose.asked = asked;
    loose.preferences = preferences;

    g_autofree char *conflicts = cup_texts_join(refusal->conflicts, "\n");
    gboolean only_uvs = refusal->conflicts->len == 1 && g_str_has_prefix(conflicts, "Because");
    g_autofree char *python = g_strdup(refusal->python);
    g_autoptr(CupResolution) found = NULL;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        /* Where no judge has spoken, the pins clash among themselves, and a framework can stay. */
        if (conflicts != NULL && !(only_uvs && release_others(&relaxed, conflicts)) &&
            !release_frameworks(&relaxed, conflicts) && !release_others(&relaxed, conflicts) &&
            !forget_library_pins(&relaxed) &&
            !raise_python(&relaxed, resolver, python, conflicts) &&
            !override_released(&relaxed, resolver, conflicts))
            break;
        g_autoptr(CupSolution) its_solution = NULL;
        g_autoptr(CupResolution) resolution = cup_resolve(&loose, &its_solution);
        cup_take(&conflicts, resolution->conflicts->len > 0
                                 ? cup_texts_join(resolution->conflicts, "\n")
                                 : NULL);
        cup_set(&python, resolution->python);
        only_uvs = resolution->conflicts->len == 1 && g_str_has_prefix(conflicts, "Because");
        if (conflicts != NULL)
            continue;
        cup_resolution_free(found);
        found = g_steal_pointer(&resolution);
        cup_solution_free(*solution);
        *solution = g_steal_pointer(&its_solution);
        if (!release_extensions(&relaxed, found) && !release_outgrown(&relaxed, found))
            break;
    }
    if (found != NULL)
        list_moves(&relaxed, found, moves);
    else if (conflicts != NULL && g_hash_table_size(released) > 0 && last_conflicts != NULL)
        *last_conflicts = g_steal_pointer(&conflicts);
    return g_steal_pointer(&found);
}
