/* What uv is asked in each round: the request, what is installed, and the judges' corrections. */
#include "base/text.h"
#include "catalog/libraries.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "project/json-path.h"
#include "resolve/attempt.h"
#include "resolve/pylock.h"

#define OLDEST_CUDA 11
#define MOST_LEFT_OUT 12

static gboolean
must_be_built(const CupRequirement *requirement)
{
    return requirement->kind != CUP_FROM_INDEX && requirement->kind != CUP_FROM_WHEEL;
}

/* The distribution for that CUDA, with its extras, where the name that was typed stands for
 * several. One that is installed for an older CUDA will do. */
static CupRequirement *
distribution_for(const CupAttempt *attempt, const CupRequirement *typed, int cuda)
{
    if (typed->kind != CUP_FROM_INDEX || attempt->resolver->project->no_deps)
        return NULL;
    g_autoptr(CupRequirement) newest = NULL;
    for (int major = cuda; major == cuda || major >= OLDEST_CUDA; major--) {
        g_autofree char *name = cup_package_for_cuda(typed->name, major);
        g_autoptr(CupRequirement) one =
            name != NULL && *name != '\0' ? cup_requirement_parse(name, NULL, NULL) : NULL;
        const CupPresent *installed =
            one != NULL ? cup_present_find(attempt->installed, one->name) : NULL;
        if (installed != NULL && !installed->broken && attempt->keeping != CUP_KEEP_FOREIGN)
            return g_steal_pointer(&one);
        if (newest == NULL)
            newest = g_steal_pointer(&one);
    }
    return g_steal_pointer(&newest);
}

static char *
line_for(const CupAttempt *attempt, const CupRequirement *typed, int cuda)
{
    g_autoptr(CupRequirement) renamed = distribution_for(attempt, typed, cuda);
    if (renamed == NULL)
        return cup_requirement_line(typed);
    CUP_EACH (const char, extra, typed->extras)
        cup_texts_add_once(renamed->extras, extra);
    if (typed->range != NULL)
        cup_set(&renamed->range, typed->range);
    cup_set(&renamed->marker, typed->marker);
    return cup_requirement_line(renamed);
}

gboolean
cup_attempt_renames(const CupAttempt *attempt, int cuda)
{
    CUP_EACH (const CupRequirement, requirement, attempt->parts->others) {
        g_autofree char *now = line_for(attempt, requirement, attempt->cuda);
        g_autofree char *then = line_for(attempt, requirement, cuda);
        if (!g_str_equal(now, then))
            return TRUE;
    }
    return FALSE;
}

/* The solver chooses the label. */
static char *
unlabelled(const char *name, const char *range)
{
    g_autoptr(GRegex) label = g_regex_new("\\+[^,]*", 0, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(label, range ? range : "", -1, 0, "", 0, NULL);
    return g_strconcat(name, g_str_has_prefix(bare, "===") ? bare + 1 : bare, NULL);
}

static char *
line_by_name(const CupRequirement *addressed, const char *name)
{
    CupRequirement named = {
        .name = (char *)name, .extras = addressed->extras, .marker = addressed->marker};
    return cup_requirement_line(&named);
}

/* uv settles on each requirement in turn. The frameworks come last, so that the other packages get
 * their newest release and choose the framework, and not the other way round. */
GPtrArray *
cup_attempt_requested_lines(const CupAttempt *attempt)
{
    GPtrArray *lines = cup_texts_new();
    CUP_EACH (const CupRequirement, requirement, attempt->parts->others) {
        if (cup_known_folder(requirement) != NULL)
            continue;
        const char *installed = cup_attempt_installed_name(attempt, requirement);
        if (installed != NULL)
            g_ptr_array_add(lines, line_by_name(requirement, installed));
        else if (attempt->resolver->may_build || !must_be_built(requirement))
            g_ptr_array_add(lines, line_for(attempt, requirement, attempt->cuda));
    }
    for (int frameworks = 0; frameworks <= 1; frameworks++) {
        CUP_EACH (const char, text, attempt->parts->specs) {
            g_autoptr(CupSpec) spec = cup_spec_parse(text, NULL);
            const CupProduct *product = cup_product(spec->name);
            if (!cup_is_python_package(spec->name))
                continue;
            /* An extension has a page for each build of torch, so it waits for the solver. */
            if (frameworks && product->base != NULL)
                cup_texts_add_once(lines, product->base);
            if (frameworks == (product->base == NULL) && product->role != CUP_ROLE_EXTENSION)
                g_ptr_array_add(lines, unlabelled(spec->name, spec->range));
        }
    }
    return lines;
}

static GPtrArray *
requested_names(const CupAttempt *attempt)
{
    GPtrArray *names = cup_texts_new();
    CUP_EACH (const CupRequirement, requirement, attempt->parts->others) {
        g_autoptr(CupRequirement) renamed = distribution_for(attempt, requirement, attempt->cuda);
        if (requirement->name != NULL)
            cup_texts_add(names, renamed != NULL ? renamed->name : requirement->name);
    }
    CUP_EACH (const char, text, attempt->parts->specs) {
        g_autoptr(CupSpec) spec = cup_spec_parse(text, NULL);
        cup_texts_add(names, spec->name);
    }
    return names;
}

static gboolean
is_given_by_address(const CupAttempt *attempt, const char *name)
{
    const CupRequirement *requirement = cup_requirements_find(attempt->parts->others, name);
    return requirement != NULL && requirement->kind != CUP_FROM_INDEX &&
           (cup_known_folder(requirement) != NULL ||
            cup_attempt_installed_name(attempt, requirement) == NULL);
}

static gboolean
must_stay(const CupAttempt *attempt, const CupPresent *one)
{
    return one->foreign || attempt->keeping == CUP_KEEP_ALL ||
           (attempt->keeping == CUP_KEEP_FRAMEWORKS && cup_is_python_package(one->name));
}

/* Once anything may be replaced, what is installed is required too, so that its own requirements
 * bind. NVIDIA's libraries only follow what needs them. */
static void
add_installed(const CupAttempt *attempt, const GPtrArray *requested, GPtrArray *requirements,
              GPtrArray *constraints, GPtrArray *preferences)
{
    const CupProject *project = attempt->resolver->project;
    CUP_EACH (const CupPresent, one, attempt->installed) {
        gboolean renewed = project->upgrade && !one->foreign && cup_texts_has(requested, one->name);
        if (one->broken || renewed || cup_attempt_has_stand_in(attempt, one->name) ||
            is_given_by_address(attempt, one->name) || cup_attempt_replaces_checkout(attempt, one))
            continue;
        CupResolved build = {.name = one->name, .version = one->version};
        g_ptr_array_add(must_stay(attempt, one) ? constraints : preferences,
                        must_stay(attempt, one) ? cup_resolved_pin(&build)
                                                : g_strconcat(one->name, "==", one->version, NULL));
        if (attempt->keeping != CUP_KEEP_ALL && !project->no_deps &&
            !cup_package_is_nvidia(one->name) && !cup_texts_has(attempt->excluded, one->name) &&
            cup_present_is_consistent(attempt->installed, one, &attempt->machine))
            cup_texts_add(requirements, one->name);
    }
}

/* uv takes no bare path as a constraint. */
static char *
line_with_name(const CupRequirement *local)
{
    g_autofree char *uri = g_filename_to_uri(local->address, NULL, NULL);
    CupRequirement named = *local;
    named.address = uri;
    named.editable = FALSE;
    return cup_requirement_line(&named);
}

static void
add_constraints(const CupAttempt *attempt, GPtrArray *constraints)
{
    const CupResolver *resolver = attempt->resolver;
    CUP_EACH (const CupRequirement, constraint, resolver->project->constraints) {
        if (constraint->name != NULL && constraint->address != NULL &&
            g_path_is_absolute(constraint->address))
            g_ptr_array_add(constraints, line_with_name(constraint));
        else if (constraint->name == NULL || !cup_is_python_package(constraint->name))
            g_ptr_array_add(constraints, cup_requirement_line(constraint));
        else if (cup_requirement_may_apply(constraint, &attempt->machine))
            g_ptr_array_add(constraints, unlabelled(constraint->name, constraint->range));
    }
    cup_texts_add_all(constraints, resolver->corrections->constraints);
    cup_texts_add_all(constraints, attempt->constraints);
    cup_texts_add_all(constraints, attempt->wished_constraints);
    cup_texts_add_all(constraints, attempt->torch_constraints);
    cup_attempt_constrain_stand_ins(attempt, constraints);
    if (attempt->ceilings)
        g_ptr_array_extend_and_steal(constraints, cup_cuda_ceilings(attempt->cuda));
}

GPtrArray *
cup_attempt_options(const CupAttempt *attempt)
{
    const CupProject *project = attempt->resolver->project;
    GPtrArray *options = cup_texts_new();
    if (project->prereleases)
        cup_texts_add(options, "--prerelease=allow");
    CUP_EACH (const char, name, project->no_binary)
        if (!cup_attempt_has_stand_in(attempt, name))
            cup_texts_addf(options, "--no-binary=%s", name);
    CUP_EACH (const char, name, project->only_binary)
        cup_texts_addf(options, "--only-binary=%s", name);
    if (attempt->resolver->all_wheels)
        cup_texts_add(options, "--only-binary=:all:");
    return options;
}

/* uv puts the commit in the place of the revision that it was given. */
static gboolean
is_checkout_of(const CupResolved *package, const CupRequirement *requirement)
{
    g_autoptr(CupRequirement) answered =
        package->commit != NULL ? cup_requirement_parse(package->line, NULL, NULL) : NULL;
    return answered != NULL && answered->address != NULL &&
           requirement->kind == CUP_FROM_REPOSITORY &&
           cup_is_same_repository(answered->address, requirement->address);
}

/* uv names an address as it was given, which need not tell the package. */
static void
name_by_address(const CupAttempt *attempt, CupResolved *package)
{
    if (package->kind == CUP_FROM_REPOSITORY)
        cup_take(&package->commit, cup_text_match(package->line, "@([0-9a-f]{40})\\b"));
    CUP_EACH (const CupRequirement, requirement, attempt->parts->others) {
        if (requirement->address == NULL)
            continue;
        g_autofree char *line = cup_requirement_line(requirement);
        if (cup_equal(package->line, line) || is_checkout_of(package, requirement) ||
            (package->name != NULL && cup_equal(package->name, requirement->name))) {
            package->requested = TRUE;
            cup_set(&package->line, line);
            if (package->name == NULL)
                package->name = g_strdup(requirement->name);
        }
    }
    g_autofree char *file = cup_text_match(package->line, "([^/\\\\\\s]+\\.whl)");
    g_autoptr(CupWheel) wheel = file != NULL ? cup_wheel_parse(file) : NULL;
    if (wheel != NULL) {
        cup_set(&package->name, wheel->name);
        package->version =
            g_strconcat(wheel->version, wheel->label != NULL ? "+" : NULL, wheel->label, NULL);
    }
}

static void
mark(const CupAttempt *attempt, const GPtrArray *requested)
{
    CUP_EACH (CupResolved, package, attempt->packages) {
        if (package->line != NULL)
            name_by_address(attempt, package);
        package->requested |= package->name != NULL && cup_texts_has(requested, package->name);
        const CupPresent *installed = cup_present_find(attempt->installed, package->name);
        package->kept = installed != NULL && !installed->broken &&
                        cup_equal(installed->version, package->version);
        if (installed != NULL && !package->kept)
            package->replaces = g_strdup(installed->version);
        /* A lock also lists what its packages need. */
        package->requested &= !attempt->resolver->project->locked || package->line != NULL ||
                              package->required_by->len == 0 ||
                              cup_is_python_package(package->name);
    }
}

/* An override would also replace the pin of the solver's build, so that takes its place. */
static GPtrArray *
overrides_of(const CupAttempt *attempt)
{
    GPtrArray *lines = cup_texts_new();
    cup_texts_add_all(lines, attempt->overrides);
    CUP_EACH (const CupRequirement, override, attempt->resolver->project->overrides)
        g_ptr_array_add(lines, cup_requirement_line(override));
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *name = cup_text_match(lines->pdata[i], "\\A([\\w.-]+)");
        g_autofree char *start = g_strconcat(name, "==", NULL);
        CUP_EACH (const char, build, attempt->builds)
            if (start != NULL && g_str_has_prefix(build, start))
                cup_set((char **)&lines->pdata[i], build);
    }
    return lines;
}

static GPtrArray *
requirements_of(const CupAttempt *attempt)
{
    GPtrArray *requirements = cup_attempt_requested_lines(attempt);
    cup_texts_add_all(requirements, attempt->builds);
    cup_texts_add_all(requirements, attempt->resolver->corrections->requirements);
    cup_texts_add_all(requirements, attempt->wished_requirements);
    cup_attempt_require_stand_ins(attempt, requirements);
    return requirements;
}

/* The installed packages, if they meet the request; or NULL. */
static GPtrArray *
meeting(const CupAttempt *attempt)
{
    if (attempt->keeping != CUP_KEEP_ALL || attempt->installed->len == 0 ||
        attempt->resolver->project->no_deps)
        return NULL;
    g_autoptr(GPtrArray) requirements = requirements_of(attempt);
    g_autoptr(GPtrArray) constraints = cup_texts_new();
    add_constraints(attempt, constraints);
    return cup_present_meeting(attempt->installed, requirements, constraints, &attempt->machine);
}

gboolean
cup_attempt_is_met(const CupAttempt *attempt)
{
    g_autoptr(GPtrArray) packages = meeting(attempt);
    return packages != NULL;
}

static GPtrArray *
options_on(const CupAttempt *attempt, const char *date)
{
    GPtrArray *options = cup_attempt_options(attempt);
    if (date != NULL)
        cup_texts_addf(options, "--exclude-newer=%s", date);
    return options;
}

/* What stands for an installed package holds no code, so a build must take another release. */
static GPtrArray *
build_constraints_of(const CupAttempt *attempt)
{
    GPtrArray *lines = cup_texts_new();
    CUP_EACH (const CupPresent, one, attempt->installed)
        if (attempt->resolver->may_build)
            cup_texts_addf(lines, "%s!=%s", one->name, one->version);
    return lines;
}

static GPtrArray *
ask_uv(CupAttempt *attempt, const GPtrArray *requested, const char *date, const GPtrArray *left_out)
{
    const CupResolver *resolver = attempt->resolver;
    g_autoptr(GPtrArray) requirements = requirements_of(attempt);
    g_autoptr(GPtrArray) constraints = cup_texts_new();
    g_autoptr(GPtrArray) preferences = cup_texts_new();
    g_autoptr(GPtrArray) excluded = cup_texts_new();
    g_autoptr(GPtrArray) overrides = overrides_of(attempt);
    g_autoptr(GPtrArray) options = options_on(attempt, date);
    if (attempt->brings_setuptools)
        cup_texts_add(requirements, "setuptools");
    add_constraints(attempt, constraints);
    add_installed(attempt, requested, requirements, constraints, preferences);
    cup_texts_add_all(preferences, attempt->preferences);
    cup_texts_add_all(excluded, attempt->excluded);
    cup_texts_add_all(excluded, left_out);
    CUP_EACH (const CupRequirement, requirement, attempt->parts->others)
        if (cup_known_folder(requirement) != NULL)
            cup_texts_add(excluded, requirement->name);
    g_autofree char *folder = cup_uv_scratch_path(resolver->uv, "installed");
    g_autofree char *address = g_filename_to_uri(folder, NULL, NULL);
    if (attempt->installed->len > 0)
        cup_texts_addf(requirements, "--find-links %s", address);
    if (resolver->project->no_deps)
        cup_texts_add(options, "--no-deps");
    CupUvQuestion question = {attempt->python, requirements,    constraints, excluded,
                              preferences,     attempt->places, options,     overrides};
    g_autoptr(GPtrArray) build_constraints = build_constraints_of(attempt);
    question.build_constraints = build_constraints;
    g_clear_error(&attempt->error);
    if (attempt->installed->len > 0 &&
        !cup_present_offer(attempt->installed, folder, &attempt->error))
        return NULL;
    return cup_uv_resolve(resolver->uv, &question, &attempt->error);
}

/* The package of which uv's error says that the index shows no fitting release. */
static char *
package_not_shown(const GError *error)
{
    return g_error_matches(error, CUP_UV_ERROR, CUP_UV_UNSATISFIABLE)
               ? cup_text_match(
                     error->message,
                     "(?:no versions? of|\\bonly(?= \\S+ is available| \\S*[<=])|only the "
                     "following versions of|Because(?= \\S+ was (?:not found|published after))) ([\\w.-]+)")
               : NULL;
}

/* What only a build can see is put off. With a date, what came out later or lies on an index with
 * no dates is left out. */
static GPtrArray *
ask_without_obstacles(CupAttempt *attempt, const GPtrArray *requested, const char *date)
{
    g_autoptr(GPtrArray) left_out = cup_texts_new();
    for (;;) {
        GPtrArray *packages = ask_uv(attempt, requested, date, left_out);
        if (packages != NULL)
            return packages;
        if (cup_attempt_put_off_unbuilt(attempt))
            continue;
        g_autofree char *name = date != NULL ? package_not_shown(attempt->error) : NULL;
        if (name == NULL || cup_texts_has(left_out, name) || left_out->len == MOST_LEFT_OUT)
            return NULL;
        cup_texts_add(left_out, name);
    }
}

static gboolean
is_older(const CupResolved *package, const GPtrArray *others)
{
    const CupResolved *other = cup_resolved_find(others, package->name);
    return other != NULL && package->version != NULL && other->version != NULL &&
           cup_release_compare(package->version, other->version) < 0;
}

static gboolean
is_preferred(const CupAttempt *attempt, const char *name)
{
    g_autofree char *start = g_strconcat(name, "==", NULL);
    CUP_EACH (const char, pin, attempt->preferences)
        if (g_str_has_prefix(pin, start))
            return TRUE;
    return FALSE;
}

/* The requested packages that need torch and are free to move, as lines. */
static GPtrArray *
users_of_torch(const CupAttempt *attempt, const GPtrArray *packages)
{
    GPtrArray *lines = cup_texts_new();
    const CupResolved *torch = cup_resolved_find(packages, "torch");
    CUP_EACH (const CupRequirement, requirement, attempt->parts->others)
        if (torch != NULL && requirement->kind == CUP_FROM_INDEX &&
            !g_str_has_prefix(requirement->range != NULL ? requirement->range : "", "==") &&
            !is_preferred(attempt, requirement->name) &&
            cup_texts_has(torch->required_by, requirement->name))
            g_ptr_array_add(lines, cup_requirement_line(requirement));
    return lines;
}

/* The newest release (CupResolved) of each of those that has compiled code. */
static GPtrArray *
newest_compiled(const CupAttempt *attempt, const GPtrArray *lines, const char *date)
{
    GPtrArray *packages = cup_records_new(&cup_resolved_schema);
    g_autoptr(GPtrArray) options = options_on(attempt, date);
    CupUvQuestion question = {attempt->python, lines, .options = options};
    g_autoptr(json_t) entries =
        lines->len > 0 ? cup_uv_files(attempt->resolver->uv, &question, NULL) : NULL;
    CupWheelTarget target = cup_attempt_target(attempt);
    CUP_EACH_JSON (entry, entries) {
        g_autoptr(CupResolved) package = cup_resolved_new();
        package->name = g_strdup(cup_json_text_at(entry, "name"));
        if (cup_pylock_choose(entry, &target, NULL, package) &&
            cup_resolved_is_compiled_wheel(package))
            g_ptr_array_add(packages, g_steal_pointer(&package));
    }
    return packages;
}

/* uv may keep the newest torch, and take a compiled package far back, to before it pinned torch. So
 * those that fell back are tried at their newest, which is kept unless another such then falls.
 * Takes `packages`. */
static GPtrArray *
undo_fallbacks(CupAttempt *attempt, GPtrArray *packages, const GPtrArray *requested,
               const char *date)
{
    g_autoptr(GPtrArray) lines = users_of_torch(attempt, packages);
    g_autoptr(GPtrArray) newest = newest_compiled(attempt, lines, date);
    guint constraints = attempt->constraints->len;
    CUP_EACH (const CupResolved, package, packages)
        if (is_older(package, newest))
            cup_texts_addf(attempt->constraints, "%s==%s", package->name,
                           cup_resolved_find(newest, package->name)->version);
    if (attempt->constraints->len == constraints)
        return packages;
    GPtrArray *other = ask_without_obstacles(attempt, requested, date);
    g_ptr_array_set_size(attempt->constraints, (gint)constraints);
    g_clear_error(&attempt->error);
    gboolean better = other != NULL;
    for (guint i = 0; better && i < other->len; i++) {
        const CupResolved *package = other->pdata[i];
        better = cup_resolved_find(newest, package->name) == NULL || !is_older(package, packages);
    }
    g_autoptr(GPtrArray) worse G_GNUC_UNUSED = better ? packages : other;
    for (guint i = 0; better && i < other->len; i++) {
        const CupResolved *package = other->pdata[i];
        g_autofree char *pin = g_strconcat(package->name, "==", package->version, NULL);
        if (package->line == NULL && date == NULL)
            cup_attempt_prefer(attempt, pin);
    }
    return better ? other : packages;
}

gboolean
cup_attempt_resolve(CupAttempt *attempt, const char *date)
{
    g_autoptr(GPtrArray) requested = requested_names(attempt);
    GPtrArray *packages = meeting(attempt);
    if (packages == NULL) {
        packages = ask_without_obstacles(attempt, requested, date);
        if (packages == NULL)
            return FALSE;
        /* Later rounds, and what is installed, hold packages back on purpose. */
        if (!attempt->has_resolved && attempt->installed->len == 0)
            packages = undo_fallbacks(attempt, packages, requested, date);
        attempt->has_resolved = TRUE;
    }
    g_ptr_array_unref(attempt->packages);
    attempt->packages = packages;
    mark(attempt, requested);
    cup_attempt_mark_stand_ins(attempt);
    cup_attempt_add_folders(attempt);
    return TRUE;
}
