/* Names the facts that clash in a problem without an answer. */
#include "base/text.h"
#include "base/version.h"
#include "catalog/cuda.h"
#include "catalog/range.h"
#include "catalog/shared-needs.h"
#include "plan/solver/problem.h"

/* A package's candidates that got furthest, and what stopped them. */
typedef struct {
    CupObstacle obstacle;
    GArray *candidates;
    char *asked; /* its SPECs as they were typed */
} Furthest;

static void
furthest_clear(Furthest *furthest)
{
    g_clear_pointer(&furthest->candidates, g_array_unref);
    g_clear_pointer(&furthest->asked, g_free);
}

#define AT(furthest, i) (&g_array_index((furthest)->candidates, CupCandidate, i))

static gboolean
is_pin(const CupSpec *spec)
{
    return cup_matches(spec->range, "\\A==[^,*]+\\z");
}

/* Beside a pin, a range that allows it says nothing more, nor does that pin in another spelling. */
static gboolean
is_implied(const CupProblem *problem, const CupSpec *spec)
{
    CUP_EACH (const CupSpec, other, problem->specs)
        if (g_str_equal(other->name, spec->name) && is_pin(other))
            return spec->variant == NULL &&
                   (!is_pin(spec) ||
                    (spec != other && cup_range_allows(other->range, spec->range + strlen("=="))));
    return FALSE;
}

static Furthest
furthest_of(const CupProblem *problem, const CupProduct *product)
{
    Furthest furthest = {CUP_OBSTACLE_SPEC, g_array_new(FALSE, FALSE, sizeof(CupCandidate)), NULL};
    g_autoptr(GPtrArray) candidates = cup_candidates(problem, product);
    CUP_EACH (const CupCandidate, candidate, candidates) {
        CupCandidate judged = cup_candidate_with_python(problem, candidate);
        if (judged.obstacle > furthest.obstacle)
            g_array_set_size(furthest.candidates, 0);
        furthest.obstacle = MAX(furthest.obstacle, judged.obstacle);
        if (judged.obstacle == furthest.obstacle)
            g_array_append_val(furthest.candidates, judged);
    }

    g_autoptr(GPtrArray) texts = cup_texts_new();
    CUP_EACH (const CupSpec, spec, problem->specs)
        if ((g_str_equal(spec->name, product->name) &&
             (furthest.obstacle == CUP_OBSTACLE_SPEC || !is_implied(problem, spec))) ||
            (spec->for_torch != NULL && g_str_equal(product->name, "torch") &&
             furthest.obstacle == CUP_OBSTACLE_SPEC))
            cup_texts_add_once(texts, spec->text);
    furthest.asked = texts->len > 0 ? cup_texts_join(texts, " ") : g_strdup(product->name);
    return furthest;
}

/* The lowest or the highest value of a version field among the candidates. */
static const char *
extreme(const Furthest *furthest, gsize offset, int sign)
{
    const char *found = NULL;
    for (guint i = 0; i < furthest->candidates->len; i++) {
        const char *value = G_STRUCT_MEMBER(const char *, &AT(furthest, i)->build, offset);
        if (found == NULL || sign * cup_version_compare(value, found) > 0)
            found = value;
    }
    return found;
}
#define LOWEST(furthest, field) extreme(furthest, offsetof(CupBuild, field), -1)
#define HIGHEST(furthest, field) extreme(furthest, offsetof(CupBuild, field), 1)

static char *
pythons_of(const Furthest *furthest)
{
    g_autoptr(GPtrArray) pythons = cup_texts_new();
    for (int minor = 6; minor < 30; minor++) {
        g_autofree char *python = g_strdup_printf("3.%d", minor);
        for (guint i = 0; i < furthest->candidates->len; i++)
            if (cup_build_has_python(&AT(furthest, i)->build, python, FALSE))
                cup_texts_add_once(pythons, python);
    }
    return cup_texts_join(pythons, ", ");
}

static char *
spec_conflict(const CupProblem *problem, const CupProduct *product, const Furthest *furthest)
{
    const char *platform = cup_platform_names[problem->platform];
    const CupSpec *spec = cup_problem_spec(problem, product->name);
    gboolean cuda_on_mac = cup_platform_is_macos(problem->platform) && spec != NULL &&
                           spec->variant != NULL && cup_variant_cuda(spec->variant) != NULL;
    if (cuda_on_mac || (furthest->candidates->len == 0 && product->role == CUP_ROLE_TOOL))
        return g_strdup_printf(
            _("macOS has no CUDA, so %s cannot be installed. PyTorch needs none there: it uses the Apple GPU through MPS."),
            cuda_on_mac ? furthest->asked : product->name);
    if (furthest->candidates->len == 0)
        return g_strdup_printf(problem->conda ? _("No build of %s for %s is known on conda-forge.")
                                              : _("There is no build of %s for %s."),
                               product->name, platform);

    g_autoptr(GPtrArray) variants = cup_texts_new();
    for (guint i = 0; spec != NULL && spec->variant != NULL && i < furthest->candidates->len; i++) {
        const CupBuild *build = &AT(furthest, i)->build;
        if (build->variant != NULL && cup_range_allows(spec->range, build->version))
            cup_texts_add_once(variants, build->variant);
    }
    cup_texts_sort(variants);
    g_autofree char *known = cup_texts_join(variants, ", ");
    if (variants->len > 0)
        return g_strdup_printf(_("No build for %s matches %s. The known variants are %s."),
                               platform, furthest->asked, known);
    return g_strdup_printf(_("No build for %s matches %s. The known releases run from %s to %s."),
                           platform, furthest->asked, LOWEST(furthest, version),
                           HIGHEST(furthest, version));
}

static char *
driver_conflict(const CupProblem *problem, const Furthest *furthest, const char *gpus)
{
    const CupGpu *undriven = cup_problem_undriven_gpu(problem);
    gboolean named =
        undriven != NULL && undriven->name != NULL && !g_str_has_prefix(undriven->name, "sm_");
    if (undriven != NULL)
        return g_strdup_printf(_("Driver %s does not support the %s (sm_%d)."), problem->driver,
                               named ? undriven->name : "GPU", undriven->sm);

    const char *needed = NULL;
    for (guint i = 0; i < furthest->candidates->len; i++) {
        const char *driver =
            cup_driver_for_gpus(cup_candidate_min_driver(AT(furthest, i)), problem->gpus);
        if (driver != NULL && (needed == NULL || cup_version_compare(driver, needed) < 0))
            needed = driver;
    }
    return g_strdup_printf(_("To run on %s, %s needs driver %s or newer, and the driver is %s."),
                           *gpus != '\0' ? gpus : "GPU", furthest->asked,
                           needed != NULL ? needed : "?",
                           problem->driver != NULL ? problem->driver : "?");
}

static char *
lone_conflict(const CupProblem *problem, const CupProduct *product, const Furthest *furthest)
{
    g_autofree char *gpus = cup_problem_gpu_names(problem);
    g_autofree char *pythons =
        furthest->obstacle == CUP_OBSTACLE_PYTHON ? pythons_of(furthest) : NULL;
    const char *asked = furthest->asked;
    switch (furthest->obstacle) {
    case CUP_OBSTACLE_SPEC:
        return spec_conflict(problem, product, furthest);
    case CUP_OBSTACLE_NO_GPU_SUPPORT:
        return g_strdup_printf(_("On %s, %s has no build that uses an NVIDIA GPU."),
                               cup_platform_names[problem->platform], asked);
    case CUP_OBSTACLE_LATER_CUDA:
        return g_strdup_printf(_("%s has no build for CUDA %d, which the other packages need."),
                               asked, problem->request->newest_cuda);
    case CUP_OBSTACLE_ARCHITECTURE:
        return g_strdup_printf(problem->gpus->len > 1 ? _("No one build of %s supports all of %s.")
                                                      : _("No build of %s supports %s."),
                               asked, gpus);
    case CUP_OBSTACLE_DRIVER:
        return driver_conflict(problem, furthest, gpus);
    case CUP_OBSTACLE_OS:
        return g_strdup_printf(
            cup_platform_is_macos(problem->platform)
                ? _("The builds of %s that suit this machine need macOS %s, and it has %s.")
                : _("The builds of %s that suit this machine need glibc %s, and it has %s."),
            asked, LOWEST(furthest, min_os), problem->os_version);
    case CUP_OBSTACLE_PYTHON:
        return g_strdup_printf(
            _("The builds of %s that suit this machine are for Python %s, and the Python is %s."),
            asked, pythons, problem->python);
    default:
        return g_strdup_printf(_("The index has no wheel of %s that suits this machine."), asked);
    }
}

static gboolean
some_pair_works(const CupProblem *problem, const Furthest *earlier, const Furthest *later)
{
    for (guint i = 0; i < earlier->candidates->len; i++)
        for (guint j = 0; j < later->candidates->len; j++)
            if (cup_pair_works(problem, AT(earlier, i), AT(later, j)))
                return TRUE;
    return FALSE;
}

static char *
pair_conflict(const CupProblem *problem, const Furthest *earlier, const Furthest *later)
{
    const CupCandidate *first = AT(earlier, 0);
    const CupProduct *product = cup_product(AT(later, 0)->build.name);
    g_autofree char *version = cup_build_version(&first->build);
    const char *shared = cup_builds_clash(&first->build, &AT(later, 0)->build);
    if (shared != NULL && !problem->conda)
        return g_strdup_printf(_("%s and %s need different versions of %s."), earlier->asked,
                               later->asked, shared);
    if (product->role == CUP_ROLE_FRAMEWORK)
        return g_strdup_printf(_("%s and %s need different versions of NVIDIA's libraries, which "
                                 "one environment cannot hold."),
                               earlier->asked, later->asked);
    if (g_str_equal(first->build.name, "torch") &&
        cup_build_is_broken_by(&AT(later, 0)->build, LOWEST(earlier, version)))
        return g_strdup_printf(_("%s cannot be imported with torch %s or newer, and torch is %s."),
                               later->asked, AT(later, 0)->build.broken_by, version);
    g_autofree char *range = cup_needs_range(first->build.needs, product->name);
    if (range != NULL && product->role == CUP_ROLE_TOOL)
        return g_strdup_printf(_("%s %s needs %s%s, and no such release suits this machine."),
                               first->build.name, first->build.version, product->name, range);
    if (first->kept && earlier->candidates->len == 1)
        return g_strdup_printf(
            _("No build of %s that suits this machine goes with the installed %s "
              "%s."),
            later->asked, first->build.name, version);
    if (problem->python != NULL && product->role != CUP_ROLE_TOOL)
        return g_strdup_printf(
            _("No build of %s that suits this machine and Python %s goes with a build of %s that does, such as %s."),
            later->asked, problem->python, earlier->asked, version);
    return g_strdup_printf(_("No build of %s goes with a build of %s that suits this machine, such "
                             "as %s."),
                           later->asked, earlier->asked, version);
}

static guint
needed_by_all(const Furthest *furthest)
{
    guint needed = G_MAXUINT;
    for (guint i = 0; i < furthest->candidates->len; i++)
        needed &= cup_products_needed(&AT(furthest, i)->build);
    return needed;
}

static void
add_package_conflicts(const CupProblem *problem, GPtrArray *conflicts)
{
    Furthest all[CUP_MAX_PRODUCTS];
    guint count = 0;
    guint wanted = cup_problem_wanted(problem);
    CUP_EACH_PRODUCT(product)
    {
        if (!(wanted & CUP_BIT(product)))
            continue;
        all[count] = furthest_of(problem, product);
        gboolean stuck = all[count].obstacle != CUP_OBSTACLE_NONE;
        /* An add-on's trouble merely follows from that of torch. */
        if (stuck && (conflicts->len == 0 || product->base == NULL)) {
            g_autofree char *conflict = lone_conflict(problem, product, &all[count]);
            cup_texts_add_once(conflicts, conflict);
        }
        wanted |= stuck ? 0 : needed_by_all(&all[count]);
        count++;
    }
    for (guint later = 1; later < count; later++)
        for (guint earlier = 0; conflicts->len == 0 && earlier < later; earlier++)
            if (!some_pair_works(problem, &all[earlier], &all[later]))
                g_ptr_array_add(conflicts, pair_conflict(problem, &all[earlier], &all[later]));
    for (guint i = 0; i < count; i++)
        furthest_clear(&all[i]);
}

void
cup_add_conflicts(const CupProblem *problem, GPtrArray *conflicts)
{
    CupProblem settled = *problem;
    const CupSpec *driver = cup_problem_spec(problem, "driver");
    if (problem->wants_cuda && (driver != NULL || !problem->own_driver)) {
        g_autoptr(GPtrArray) drivers = cup_drivers_to_install(problem);
        g_autofree char *gpus = cup_problem_gpu_names(problem);
        settled.own_driver = FALSE;
        settled.driver = drivers->len > 0 ? drivers->pdata[drivers->len - 1] : NULL;
        if (drivers->len == 0)
            cup_texts_addf(conflicts, _("No release of %s supports %s."),
                           driver != NULL ? driver->text : "driver", gpus);
    }
    add_package_conflicts(&settled, conflicts);
    if (conflicts->len == 0)
        cup_texts_add(conflicts, _("Each package has builds for this machine, but no set of them "
                                   "works together."));
    cup_note_shared_name(problem, conflicts);
    cup_note_jetson(problem, conflicts);
}
