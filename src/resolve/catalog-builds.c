/* uv chooses the versions of torch, TensorFlow, JAX and their add-ons, since other packages have a
 * say in them. The solver then chooses the build of each version, or names versions that have one.
 */
#include "base/text.h"
#include "base/version.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "resolve/attempt.h"
#include "resolve/dates.h"

static const GPtrArray *
builds_of(const CupAttempt *attempt, const char *name)
{
    return cup_builds(name, cup_attempt_target(attempt).platform);
}

static gboolean
is_known_release(const CupAttempt *attempt, const CupResolved *package)
{
    g_autofree char *release = cup_resolved_release(package);
    const GPtrArray *builds = builds_of(attempt, package->name);
    CUP_EACH (const CupBuild, build, builds)
        if (cup_equal(build->version, release))
            return TRUE;
    return package->kept;
}

/* The solver can speak for a package only if it knows that release, and that of its framework. */
static gboolean
is_solvable(const CupAttempt *attempt, const char *name)
{
    const CupResolved *package = cup_resolved_find(attempt->packages, name);
    const CupProduct *product = cup_product(name);
    if (!cup_is_python_package(name))
        return TRUE;
    return (package == NULL || is_known_release(attempt, package)) &&
           (product->base == NULL || is_solvable(attempt, product->base));
}

gboolean
cup_attempt_is_catalogued(const CupAttempt *attempt, const CupResolved *package)
{
    return package->name != NULL && cup_solution_choice(attempt->solution, package->name) != NULL;
}

static gboolean
is_judged(const CupAttempt *attempt, const CupResolved *package)
{
    gboolean is_compiled =
        cup_package_has_role(package->name, "extension") &&
        (attempt->compiles_extensions || cup_attempt_has_stand_in(attempt, package->name));
    return !is_compiled && package->name != NULL && cup_is_python_package(package->name) &&
           package->version != NULL && is_solvable(attempt, package->name) &&
           cup_attempt_concerns(attempt, package) &&
           !cup_texts_has(attempt->incidental, package->name);
}

/* With `confirm`, the makers' pages that bear on the answer are read, and a site that does not
 * answer counts as having nothing. The user's own indexes are uv's to read. */
static CupSolution *
solve(CupAttempt *attempt, const GPtrArray *texts, gboolean confirm)
{
    const CupResolver *resolver = attempt->resolver;
    g_autoptr(GPtrArray) specs = cup_specs_parse(texts, NULL);
    g_autoptr(GPtrArray) others = cup_attempt_requested_lines(attempt);
    g_autoptr(GPtrArray) none = cup_texts_new();
    if (specs == NULL || specs->len == 0)
        return cup_solution_new();
    CupRequest request = *resolver->request;
    request.specs = specs;
    request.others = others;
    request.conda = request.any_python = FALSE;
    request.no_ways_out = TRUE;
    request.newest_cuda = attempt->cuda;
    request.unreachable = confirm ? resolver->indexes->unreached : none;
    for (;;) {
        g_autoptr(CupSolution) solution = cup_solve(&attempt->machine, &request);
        g_autoptr(GPtrArray) pages = g_ptr_array_new();
        CUP_EACH (CupListing, page, solution->wanted)
            if (page->source != CUP_SOURCE_PYPI || resolver->indexes->folder != NULL)
                g_ptr_array_add(pages, page);
        if (!confirm || pages->len == 0)
            return g_steal_pointer(&solution);
        cup_indexes_read_listings(resolver->indexes, pages, &request);
    }
}

/* The user's SPECs, and one with `sign` before the version of each package that uv resolved. */
static GPtrArray *
specs_for(const CupAttempt *attempt, const char *sign)
{
    GPtrArray *specs = cup_texts_new();
    CUP_EACH (const char, text, attempt->parts->specs) {
        g_autoptr(CupSpec) spec = cup_spec_parse(text, NULL);
        const CupResolved *package = cup_resolved_find(attempt->packages, spec->name);
        gboolean follows = sign != NULL && g_str_equal(text, spec->name) && package != NULL &&
                           is_judged(attempt, package);
        if (is_solvable(attempt, spec->name) && !follows)
            cup_texts_add(specs, text);
    }
    CUP_EACH (const char, text, attempt->parts->limits) {
        g_autoptr(CupSpec) spec = cup_spec_parse(text, NULL);
        const CupResolved *package = cup_resolved_find(attempt->packages, spec->name);
        if (package != NULL && is_judged(attempt, package))
            cup_texts_add_once(specs, text);
    }
    CUP_EACH (const CupResolved, package, attempt->packages) {
        g_autofree char *release = cup_resolved_release(package);
        if (!is_judged(attempt, package))
            continue;
        if (sign != NULL && cup_product(package->name)->role != CUP_ROLE_EXTENSION)
            cup_texts_addf(specs, "%s%s%s", package->name, sign, release);
        else
            cup_texts_add(specs, package->name);
    }
    return specs;
}

static gboolean
is_refusal(const CupSolution *solution)
{
    return solution->conflicts->len > 0;
}

gboolean
cup_attempt_can_have(CupAttempt *attempt, const char *spec)
{
    g_autoptr(GPtrArray) specs = specs_for(attempt, NULL);
    cup_texts_add(specs, spec);
    g_autoptr(CupSolution) solution = solve(attempt, specs, TRUE);
    return !is_refusal(solution);
}

static gboolean
is_offered_by_makers(const CupAttempt *attempt, const CupResolved *package)
{
    g_autofree char *place =
        g_strconcat("torch:", cup_resolved_label(package), "/", package->name, NULL);
    return cup_texts_has(attempt->places, place);
}

/* A CUDA build that the user's own index or file serves is taken if it runs here. */
static CupSolution *
solve_for_own_build(CupAttempt *attempt)
{
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    const char *label = torch != NULL ? cup_resolved_label(torch) : NULL;
    if (label == NULL || !is_judged(attempt, torch) || torch->kept ||
        cup_variant_cuda(label) == NULL || is_offered_by_makers(attempt, torch))
        return NULL;
    g_autoptr(GPtrArray) specs = specs_for(attempt, "==");
    cup_texts_addf(specs, "torch+%s", label);
    g_autoptr(CupSolution) solution = solve(attempt, specs, FALSE);
    CUP_EACH (const CupChoice, choice, solution->choices) {
        const CupResolved *package = cup_resolved_find(attempt->packages, choice->name);
        if (choice->source != CUP_SOURCE_PYPI && cup_is_python_package(choice->name) &&
            (package == NULL || !g_str_has_suffix(choice->requirement, package->version))) {
            cup_solution_free(g_steal_pointer(&solution));
            solution = solve(attempt, specs, TRUE);
            break;
        }
    }
    return is_refusal(solution) ? NULL : g_steal_pointer(&solution);
}

/* Constraints that lead from uv's versions to the solver's older ones. */
static GPtrArray *
ceilings_for(const CupAttempt *attempt, const CupSolution *solution)
{
    GPtrArray *constraints = cup_texts_new();
    CUP_EACH (const CupChoice, choice, solution->choices) {
        const CupResolved *package = cup_resolved_find(attempt->packages, choice->name);
        if (package != NULL && cup_is_python_package(choice->name) &&
            cup_product(choice->name)->role != CUP_ROLE_EXTENSION &&
            cup_release_compare(choice->version, package->version) < 0)
            cup_texts_addf(constraints, "%s<=%s", choice->name, choice->version);
    }
    return constraints;
}

/* For a framework that is older than the GPU: the constraint that leads to the first release that
 * runs, or NULL. */
static char *
floor_for(CupAttempt *attempt, const CupResolved *package)
{
    const GPtrArray *builds = builds_of(attempt, package->name);
    const char *tried = package->version;
    for (guint i = builds->len; i-- > 0;) {
        const CupBuild *build = builds->pdata[i];
        if (cup_release_compare(build->version, tried) <= 0)
            continue;
        tried = build->version;
        g_autoptr(GPtrArray) specs = specs_for(attempt, NULL);
        cup_texts_addf(specs, "%s==%s", package->name, tried);
        g_autoptr(CupSolution) solution = solve(attempt, specs, TRUE);
        if (!is_refusal(solution))
            return g_strdup_printf("%s==%s", package->name, tried);
    }
    return NULL;
}

static void
note_unreached(const CupAttempt *attempt, GPtrArray *texts)
{
    g_autoptr(GPtrArray) problems = cup_indexes_site_problems(attempt->resolver->indexes);
    CUP_EACH (const char, problem, problems)
        cup_texts_add_once(texts, problem);
}

/* As if every site had what the catalog says. */
static CupSolution *
solve_unconfirmed(CupAttempt *attempt, const GPtrArray *specs)
{
    CupRequest *request = attempt->resolver->request;
    g_autoptr(GPtrArray) listings = g_steal_pointer(&request->listings);
    request->listings = cup_records_new(&cup_listing_schema);
    CupSolution *solution = solve(attempt, specs, FALSE);
    g_ptr_array_unref(request->listings);
    request->listings = g_steal_pointer(&listings);
    return solution;
}

/* Why the versions have no build: a site that is out of reach, if one there would run. */
static void
add_reasons(CupAttempt *attempt, const CupSolution *refusal, const GPtrArray *exact)
{
    g_autoptr(CupSolution) unconfirmed = solve_unconfirmed(attempt, exact);
    guint before = attempt->reasons->len;
    if (!is_refusal(unconfirmed))
        note_unreached(attempt, attempt->reasons);
    if (before == 0 && attempt->reasons->len == 0)
        cup_texts_add(attempt->reasons,
                      (is_refusal(unconfirmed) ? unconfirmed : refusal)->conflicts->pdata[0]);
}

/* Completes the reasons for a refusal. `older` is the solver's answer to `up_to`. */
static void
add_last_reasons(CupAttempt *attempt, const CupSolution *refusal, const CupSolution *older,
                 const GPtrArray *up_to)
{
    g_autoptr(GPtrArray) problems = cup_indexes_site_problems(attempt->resolver->indexes);
    if (problems->len == 0) {
        cup_texts_add_once(attempt->reasons, refusal->conflicts->pdata[0]);
        /* An older release may run here with another Python, which is then tried. */
        if (is_refusal(older) && strstr(older->conflicts->pdata[0], "Python") != NULL)
            cup_texts_add_once(attempt->reasons, older->conflicts->pdata[0]);
        return;
    }
    if (!is_refusal(older))
        return;
    /* Where the site has an older release that would do, the newest one's faults are no reason. */
    g_autoptr(CupSolution) unconfirmed = solve_unconfirmed(attempt, up_to);
    if (!is_refusal(unconfirmed)) {
        g_ptr_array_set_size(attempt->reasons, 0);
        note_unreached(attempt, attempt->reasons);
    }
}

static CupRoundResult
move_versions(CupAttempt *attempt, const CupSolution *older)
{
    g_autoptr(GPtrArray) constraints = ceilings_for(attempt, older);
    g_autofree char *moved = NULL;
    CUP_EACH (const CupResolved, package, attempt->packages) {
        if (constraints->len > 0 || !is_judged(attempt, package) ||
            cup_product(package->name)->base != NULL)
            continue;
        g_autofree char *first = floor_for(attempt, package);
        if (first == NULL)
            continue;
        /* The least move, unless other packages want more. */
        cup_attempt_prefer(attempt, first);
        cup_set(&moved, first);
        g_ptr_array_add(constraints, cup_text_replace(first, "==", ">="));
    }
    CupRoundResult result = CUP_ROUND_FAILED;
    CUP_EACH (const char, constraint, constraints)
        if (cup_attempt_constrain(attempt, constraint, NULL) == CUP_ROUND_CORRECTED)
            result = CUP_ROUND_CORRECTED;
    if (moved != NULL && result == CUP_ROUND_CORRECTED &&
        (attempt->dated || attempt->resolver->preferences != NULL))
        cup_attempt_set_horizon(attempt, moved);
    return result;
}

/* The requirement that gets just this build. */
static char *
pin_for(const CupAttempt *attempt, const CupChoice *choice)
{
    const CupLink *link = cup_indexes_link(attempt->resolver->indexes, choice);
    if (cup_choice_is_ambiguous(choice) && link != NULL && link->url != NULL)
        return g_strdup_printf("%s @ %s", choice->name, link->url);
    return strchr(choice->requirement, '+') != NULL
               ? g_strdup(choice->requirement)
               : cup_text_replace(choice->requirement, "==", "===");
}

/* A lock's hashes of a labelled build are for the files on its makers' page, even where PyPI has
 * the same build without the label. */
static CupRoundResult
take_hashed_builds(CupAttempt *attempt)
{
    CupRoundResult result = CUP_ROUND_PASSED;
    CUP_EACH (const CupRequirement, requirement, attempt->resolver->project->requirements) {
        const char *label = requirement->range != NULL ? strchr(requirement->range, '+') : NULL;
        const CupResolved *package = cup_resolved_find(attempt->packages, requirement->name);
        if (label == NULL || requirement->hashes->len == 0 || requirement->kind != CUP_FROM_INDEX ||
            package == NULL || !cup_is_python_package(package->name) ||
            cup_product(package->name)->role == CUP_ROLE_EXTENSION ||
            g_str_has_suffix(package->version, label) ||
            !cup_requirement_may_apply(requirement, &attempt->machine))
            continue;
        g_autofree char *pin = g_strconcat(requirement->name, requirement->range, NULL);
        g_autofree char *place = g_strconcat("torch:", label + 1, "/", requirement->name, NULL);
        cup_attempt_offer_catalog_builds(attempt);
        if (!cup_texts_has(attempt->places, place) || !cup_texts_add_once(attempt->builds, pin))
            return attempt->reasons->len > 0
                       ? CUP_ROUND_FAILED
                       : cup_attempt_refuse(attempt, _("No index has %s."), pin);
        result = CUP_ROUND_CORRECTED;
    }
    return result;
}

/* Returns whether uv must be asked again. */
static gboolean
take_builds(CupAttempt *attempt, const CupSolution *solution)
{
    gboolean again = FALSE;
    CUP_EACH (const CupChoice, choice, solution->choices) {
        if (!cup_is_python_package(choice->name))
            continue;
        CupResolved *package = cup_resolved_find(attempt->packages, choice->name);
        if (package != NULL && package->line != NULL && package->requested)
            continue;
        if (package != NULL && cup_equal(cup_resolved_label(package), choice->variant) &&
            cup_project_hashes(attempt->resolver->project, &attempt->machine, package->name) &&
            is_offered_by_makers(attempt, package))
            continue;
        g_autofree char *pin = choice->kept ? g_strdup(choice->name) : pin_for(attempt, choice);
        g_autofree char *resolved = package != NULL ? cup_resolved_pin(package) : NULL;
        if (choice->kept ? package == NULL : !cup_equal(pin, resolved)) {
            again |= cup_texts_add_once(attempt->builds, pin);
            if (!choice->kept)
                cup_choice_add_places(choice, attempt->places);
        }
        /* An installed build may have the planned one's version, and yet be another. */
        if (package != NULL && package->kept && !choice->kept) {
            package->kept = FALSE;
            cup_set(&package->replaces, choice->replaces);
        }
    }
    CUP_EACH (const char, pin, solution->pins)
        if (!attempt->resolver->project->no_deps)
            again |= cup_texts_add_once(attempt->builds, pin);
    return again;
}

static gboolean
same_builds(const CupSolution *a, const CupSolution *b)
{
    CUP_EACH (const CupChoice, choice, a->choices) {
        const CupChoice *other = cup_solution_choice(b, choice->name);
        if (other == NULL || !cup_equal(choice->version, other->version) ||
            !cup_equal(choice->variant, other->variant))
            return FALSE;
    }
    return a->choices->len == b->choices->len;
}

/* The solver's reasons hold only for versions that it would have chosen by itself. */
static void
settle(CupAttempt *attempt, CupSolution *solution)
{
    g_autoptr(GPtrArray) specs = specs_for(attempt, NULL);
    g_autoptr(CupSolution) natural = solve(attempt, specs, TRUE);
    gboolean is_natural = same_builds(natural, solution);
    cup_solution_free(attempt->solution);
    attempt->solution = is_natural ? g_steal_pointer(&natural) : solution;
    if (is_natural)
        cup_solution_free(solution);
    CUP_EACH (const CupChoice, choice, attempt->solution->choices) {
        CupResolved *package = cup_resolved_find(attempt->packages, choice->name);
        if (package == NULL || !cup_is_python_package(choice->name))
            continue;
        package->uses_gpu = TRUE;
        if (is_natural || choice->kept)
            cup_set(&package->why, choice->why);
        if (choice->cuda != NULL)
            cup_take(&package->cuda, g_strdup_printf("%d", cup_version_part(choice->cuda, 0)));
    }
}

/* The solver may like an older release better, such as one whose cuDNN still serves the GPU. */
static gboolean
wish_for_older(CupAttempt *attempt, const CupSolution *older)
{
    gboolean again = FALSE;
    g_autoptr(GPtrArray) constraints = ceilings_for(attempt, older);
    CUP_EACH (const char, constraint, constraints) {
        g_autofree char *name = g_strndup(constraint, strcspn(constraint, "<"));
        if (!attempt->wishes_failed && cup_resolved_find(attempt->packages, name)->requested)
            again |= cup_texts_add_once(attempt->wished_constraints, constraint);
    }
    if (again)
        g_ptr_array_set_size(attempt->builds, 0);
    return again;
}

static gboolean
has_cuda_build(const GPtrArray *builds, const char *version)
{
    CUP_EACH (const CupBuild, build, builds)
        if (g_str_equal(build->version, version) && build->cuda != NULL)
            return TRUE;
    return FALSE;
}

/* Where the catalog's last release has left this system's GPUs behind, as TensorFlow has on
 * Windows, a later one will not have come back to them. torch's own wheel shows what it is. */
static CupRoundResult
judge_later_releases(CupAttempt *attempt)
{
    CUP_EACH (const CupResolved, package, attempt->packages) {
        if (package->name == NULL || package->kept || package->line != NULL ||
            !cup_is_python_package(package->name) || cup_product(package->name)->base != NULL ||
            g_str_equal(package->name, "torch") ||
            cup_texts_has(attempt->incidental, package->name))
            continue;
        const GPtrArray *builds = builds_of(attempt, package->name);
        const char *last = builds->len > 0 ? ((CupBuild *)builds->pdata[0])->version : NULL;
        if (last == NULL || cup_release_compare(package->version, last) <= 0 ||
            has_cuda_build(builds, last))
            continue;
        g_autoptr(GPtrArray) specs = cup_texts_new();
        CUP_EACH (const char, text, attempt->parts->specs) {
            g_autoptr(CupSpec) spec = cup_spec_parse(text, NULL);
            if (g_str_equal(spec->name, package->name) && spec->variant != NULL)
                cup_texts_addf(specs, "%s+%s", spec->name, spec->variant);
        }
        cup_texts_add(specs, package->name);
        g_autoptr(CupSolution) natural = solve(attempt, specs, FALSE);
        cup_texts_addf(specs, "%s==%s", package->name, last);
        g_autoptr(CupSolution) exact = solve(attempt, specs, FALSE);
        g_autofree char *ceiling = g_strconcat(package->name, "<=", last, NULL);
        if (is_refusal(exact))
            return cup_attempt_constrain(attempt, ceiling, exact->conflicts->pdata[0]);
        if (!same_builds(natural, exact) && !attempt->wishes_failed &&
            cup_texts_add_once(attempt->wished_constraints, ceiling))
            return CUP_ROUND_CORRECTED;
    }
    return CUP_ROUND_PASSED;
}

/* Only the catalog tells which releases of two frameworks can share NVIDIA's libraries. */
static gboolean
wish_for_known_releases(CupAttempt *attempt)
{
    if (attempt->cuda == 0 || attempt->wishes_failed)
        return FALSE;
    g_autoptr(GPtrArray) ceilings = cup_texts_new();
    g_autoptr(GPtrArray) specs = cup_specs_parse(attempt->parts->specs, NULL);
    guint frameworks = 0;
    CUP_EACH (const CupResolved, package, attempt->packages) {
        if (package->name == NULL || !cup_is_python_package(package->name) ||
            cup_product(package->name)->role != CUP_ROLE_FRAMEWORK ||
            cup_texts_has(attempt->incidental, package->name))
            continue;
        frameworks++;
        const GPtrArray *builds = builds_of(attempt, package->name);
        const char *last = builds->len > 0 ? ((CupBuild *)builds->pdata[0])->version : NULL;
        const CupSpec *spec = cup_specs_find(specs, package->name);
        if (last != NULL && !package->kept && package->line == NULL &&
            cup_release_compare(package->version, last) > 0 &&
            (spec == NULL || spec->range == NULL || cup_range_allows(spec->range, last)))
            cup_texts_addf(ceilings, "%s<=%s", package->name, last);
    }
    if (frameworks < 2)
        return FALSE;
    gboolean again = FALSE;
    CUP_EACH (const char, ceiling, ceilings)
        again |= cup_texts_add_once(attempt->wished_constraints, ceiling);
    return again;
}

CupRoundResult
cup_judge_catalog_builds(CupAttempt *attempt)
{
    cup_attempt_find_incidental(attempt);
    CupRoundResult result = cup_judge_old_frameworks(attempt);
    if (result == CUP_ROUND_PASSED)
        result = take_hashed_builds(attempt);
    if (result == CUP_ROUND_PASSED)
        result = judge_later_releases(attempt);
    if (result != CUP_ROUND_PASSED)
        return result;
    if (wish_for_known_releases(attempt))
        return CUP_ROUND_CORRECTED;
    g_autoptr(CupSolution) solution = solve_for_own_build(attempt);
    if (solution == NULL) {
        g_autoptr(GPtrArray) exact = specs_for(attempt, "==");
        g_autoptr(GPtrArray) up_to = specs_for(attempt, "<=");
        g_autoptr(CupSolution) older = solve(attempt, up_to, TRUE);
        solution = solve(attempt, exact, TRUE);
        if (is_refusal(solution)) {
            add_reasons(attempt, solution, exact);
            CupRoundResult moved = move_versions(attempt, older);
            if (moved == CUP_ROUND_FAILED)
                add_last_reasons(attempt, solution, older, up_to);
            return moved;
        }
        if (wish_for_older(attempt, older))
            return CUP_ROUND_CORRECTED;
    }
    gboolean again = take_builds(attempt, solution);
    CUP_EACH (const CupResolved, package, attempt->packages)
        if (package->name != NULL && cup_is_python_package(package->name) && !package->kept &&
            package->line == NULL && !is_solvable(attempt, package->name) &&
            !cup_texts_has(attempt->incidental, package->name))
            again |= cup_attempt_complete_unknown_release(attempt, package);
    if (again)
        return CUP_ROUND_CORRECTED;
    CUP_EACH (const char, text, attempt->parts->specs) {
        g_autoptr(CupSpec) spec = cup_spec_parse(text, NULL);
        if (cup_is_python_package(spec->name) &&
            cup_resolved_find(attempt->packages, spec->name) == NULL) {
            const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
            g_autofree char *newest = g_strconcat(
                "torch<=", ((CupBuild *)builds_of(attempt, "torch")->pdata[0])->version, NULL);
            g_autofree char *reason =
                g_strdup_printf(_("cudaup knows no wheel of %s for torch %s."), spec->name,
                                torch ? torch->version : "?");
            return cup_attempt_constrain(attempt, newest, reason);
        }
    }
    settle(attempt, g_steal_pointer(&solution));
    return CUP_ROUND_PASSED;
}

gboolean
cup_attempt_offer_catalog_builds(CupAttempt *attempt)
{
    g_autoptr(CupSolution) solution = solve(attempt, attempt->parts->specs, TRUE);
    gboolean again = FALSE;
    CUP_EACH (const CupChoice, choice, solution->choices)
        again |= !choice->kept && cup_choice_add_places(choice, attempt->places);
    /* A build that the catalog lacks is on the page that its label names. */
    g_autoptr(GPtrArray) wanted = cup_records_new(&cup_listing_schema);
    CUP_EACH (const CupRequirement, requirement, attempt->resolver->project->requirements) {
        g_autofree char *label = cup_text_match(requirement->range, "\\+(cu\\d+|cpu)\\z");
        if (label == NULL || !cup_requirement_may_apply(requirement, &attempt->machine))
            continue;
        CupListing *page = cup_listing_new();
        page->source = CUP_SOURCE_TORCH;
        page->page = g_steal_pointer(&label);
        page->package = g_strdup(requirement->name);
        g_ptr_array_add(wanted, page);
    }
    g_autoptr(CupRequest) read = cup_request_new();
    cup_indexes_read_listings(attempt->resolver->indexes, wanted, read);
    CUP_EACH (const CupListing, page, read->listings) {
        g_autofree char *place = g_strconcat("torch:", page->page, "/", page->package, NULL);
        again |= page->state == CUP_KNOWN && cup_texts_add_once(attempt->places, place);
    }
    if (!again && wanted->len > 0)
        note_unreached(attempt, attempt->reasons);
    return again;
}
