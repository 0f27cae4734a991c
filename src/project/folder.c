/* Which of a folder's files say what it needs. */
#include "base/text.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "host/files.h"
#include "project/json-path.h"
#include "project/lock-age.h"
#include "project/package.h"
#include "project/readme.h"
#include "project/unlisted.h"

#define REQUIREMENTS "(?i)\\A[^/]*(requirements?|\\breqs)[^/]*\\.txt\\z"
#define ENVIRONMENT "(?i)\\A([\\w-]*[_-])?(env|environment|conda)([_.-][\\w.-]*)?\\.ya?ml\\z"
#define WORD(words) "(?i)(?<![a-z])(" words ")(?![a-z])"
#define FOR_GPU WORD("gpu|cuda|cu\\d+|nvidia")
#define FOR_A_STAGE WORD("base|core|common|runtime|infer(ence)?|train(ing)?|eval(uation)?")
#define FOR_OTHERS                                                                                 \
    WORD(                                                                                          \
        "dev|develop(ment)?|tests?|testing|docs?|lint|ci|build|optional|extras?|examples?|demos?"  \
        "|benchmarks?|tools|scripts|cpu|mac|macos|osx|mps|apple|rocm|amd|intel|xpu|npu|tpu|directml")

/* The names that match, without those for development or for other hardware. */
static GPtrArray *
candidates(const GPtrArray *names, const char *pattern)
{
    GPtrArray *found = cup_texts_new();
    CUP_EACH (const char, name, names)
        if (cup_matches(name, pattern) && !cup_matches(name, FOR_OTHERS))
            cup_texts_add(found, name);
    return found;
}

/* "requirements/base.txt" and "inference/requirements.txt". */
static GPtrArray *
candidates_below(const char *folder, const GPtrArray *names)
{
    GPtrArray *found = cup_texts_new();
    CUP_EACH (const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(GPtrArray) inside = *name == '.' || cup_matches(name, FOR_OTHERS)
                                          ? cup_texts_new()
                                          : cup_folder_names(path);
        g_autoptr(GPtrArray) lists =
            candidates(inside, g_str_equal(name, "requirements") ? "\\.txt\\z" : REQUIREMENTS);
        CUP_EACH (const char, list, lists)
            cup_texts_addf(found, "%s/%s", name, list);
    }
    return found;
}

/* The only one that matches; NULL if there are none or several. */
static const char *
only(const GPtrArray *names, const char *pattern)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    CUP_EACH (char, name, names)
        if (cup_matches(name, pattern))
            g_ptr_array_add(found, name);
    return found->len == 1 ? found->pdata[0] : NULL;
}

static const char *
plain_one(const GPtrArray *names)
{
    return only(
        names,
        "(?i)\\A(requirements\\.txt|environment\\.ya?ml|requirements/(base|runtime|main)\\.txt)\\z");
}

static const char *
best(const GPtrArray *names)
{
    const char *found = only(names, FOR_GPU);
    found = found != NULL ? found : plain_one(names);
    return found != NULL ? found : only(names, ".");
}

/* NULL if it is absent or cannot be read. */
static char *
text_of(const char *folder, const char *name, gsize limit)
{
    g_autofree char *path = cup_path_in(folder, name);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? cup_file_read_text(path, limit, NULL) : NULL;
}

static gboolean
add_named(const CupReading *reading, const char *name, GError **error)
{
    g_autofree char *path = cup_path_in(reading->folder, name);
    return cup_read_project_file(reading, path, error);
}

/* A list for GPUs either replaces the plain one, and then repeats some of it, or adds to it. */
static gboolean
add_with_plain(const CupReading *reading, const char *name, const char *plain, GError **error)
{
    if (!add_named(reading, name, error))
        return FALSE;
    if (plain == NULL || g_str_equal(name, plain))
        return TRUE;
    g_autoptr(CupProject) other = cup_project_new();
    g_autoptr(GPtrArray) seen = cup_texts_new();
    add_named(&(CupReading){other, other->requirements, reading->folder, .seen = seen}, plain,
              NULL);
    CUP_EACH (const CupRequirement, requirement, other->requirements)
        if (requirement->name != NULL &&
            cup_requirements_find(reading->into, requirement->name) != NULL)
            return TRUE;
    return add_named(reading, plain, error);
}

static gboolean
refuse_choices(const char *folder, const GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) paths = cup_texts_new();
    CUP_EACH (const char, name, names)
        g_ptr_array_add(paths, cup_path_in(folder, name));
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *list = cup_texts_join(paths, ", ");
    return cup_fail_usage(error, _("%s has several lists of packages; name one with -r: %s"), whole,
                          list);
}

/* Lists for training and for inference are parts of one whole, and not alternatives. */
static gboolean
are_stages(const GPtrArray *lists)
{
    CUP_EACH (const char, list, lists)
        if (!cup_matches(cup_path_name(list), FOR_A_STAGE) || cup_matches(list, "\\d"))
            return FALSE;
    return lists->len > 0;
}

static gboolean
add_each(const CupReading *reading, const GPtrArray *lists, GError **error)
{
    CUP_EACH (const char, list, lists)
        if (!add_named(reading, list, error))
            return FALSE;
    return TRUE;
}

static gboolean
add_lists(const CupReading *reading, const GPtrArray *names, const CupPackageFiles *package,
          GError **error)
{
    gboolean needed = !package->known ||
                      json_array_size(cup_json_at(package->tables, "project.dependencies")) == 0;
    /* The list in a setup.py is often a token one, beside the real list for conda. */
    gboolean doubtful = needed || !g_str_has_suffix(cup_path_name(package->file), ".toml");
    if (!needed && cup_has_current_lock(reading, "poetry.lock", package))
        return add_named(reading, "poetry.lock", error);
    g_autoptr(GPtrArray) lists = candidates(names, REQUIREMENTS);
    g_autoptr(GPtrArray) environments = candidates(names, ENVIRONMENT);
    if (lists->len + environments->len == 0 && needed)
        g_ptr_array_extend_and_steal(lists, candidates_below(reading->folder, names));
    const char *list = best(lists), *environment = best(environments);
    g_autofree char *text =
        environment != NULL ? text_of(reading->folder, environment, CUP_PROJECT_FILE_LIMIT) : NULL;
    /* Other programs have an env.yml too. */
    if (cup_matches(text, "\\bdependencies *:") &&
        (list != NULL ? cup_matches(text, "^[ -]*-r") : doubtful))
        return add_named(reading, environment, error);
    if (list != NULL)
        return add_with_plain(reading, list, plain_one(lists), error);
    if (needed && are_stages(lists))
        return add_each(reading, lists, error);
    if (environment == NULL)
        cup_texts_add_all(lists, environments);
    return lists->len == 0 || !needed || refuse_choices(reading->folder, lists, error);
}

static void
add_python_version(const CupReading *reading)
{
    g_autofree char *path = cup_path_in(reading->folder, ".python-version");
    g_autofree char *text = text_of(reading->folder, ".python-version", 1 << 16);
    g_autofree char *series = cup_text_match(text, "^ *(?:c?python[@-]?)?(3\\.\\d+)");
    CupProject *project = reading->project;
    if (series == NULL || !cup_range_allows_series(project->python, series))
        return;
    g_autofree char *range = g_strconcat("==", series, NULL);
    cup_project_limit_python(project, range);
    cup_texts_add_once(project->files, path);
}

static void
add_readme(const CupReading *reading, const GPtrArray *names)
{
    const char *name = only(names, "(?i)\\Areadme\\.(md|rst|txt)\\z");
    g_autofree char *path = cup_path_in(reading->folder, name != NULL ? name : "");
    g_autofree char *text = name != NULL ? text_of(reading->folder, name, 1 << 20) : NULL;
    CupReading inner = *reading;
    inner.file = path;
    guint before = reading->into->len;
    if (text != NULL)
        cup_read_readme(&inner, text);
    if (reading->into->len > before)
        cup_texts_add_once(reading->project->files, path);
}

/* A README tells how to get the project from an index or a repository, and it is here already. */
static void
drop_own_name(GPtrArray *requirements, guint first, const CupPackageFiles *package)
{
    const char *name = cup_json_text_at(package->tables, "project.name");
    g_autofree char *own = name != NULL && package->installs ? cup_package_normalize(name) : NULL;
    for (guint i = requirements->len; own != NULL && i-- > first;) {
        const CupRequirement *requirement = requirements->pdata[i];
        g_autofree char *repository =
            requirement->kind == CUP_FROM_REPOSITORY
                ? cup_text_match(requirement->address, "/([\\w.-]+?)(?:\\.git)?/?(?:[@#][^/]*)?\\z")
                : NULL;
        g_autofree char *plain = repository != NULL ? cup_package_normalize(repository) : NULL;
        if (requirement->kind != CUP_FROM_FOLDER &&
            (cup_equal(requirement->name, own) || cup_equal(plain, own)))
            g_ptr_array_remove_index(requirements, i);
    }
}

static gboolean
requires_folder(const CupProject *project, const char *folder)
{
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    CUP_EACH (const CupRequirement, requirement, project->requirements)
        if (cup_equal(requirement->address, whole))
            return TRUE;
    return FALSE;
}

static void
add_itself(CupProject *project, const char *folder)
{
    CupRequirement *itself = cup_requirement_new();
    itself->kind = CUP_FROM_FOLDER;
    itself->address = g_canonicalize_filename(folder, NULL);
    itself->editable = TRUE;
    if (!cup_texts_has(project->extras, ":all:"))
        cup_texts_add_all(itself->extras, project->extras);
    g_ptr_array_add(project->requirements, itself);
}

static gboolean
add_requirements(const CupReading *reading, const GPtrArray *names, GError **error)
{
    CupProject *project = reading->project;
    g_autoptr(CupPackageFiles) package = cup_package_files_read(reading->folder, NULL, error);
    if (package == NULL)
        return FALSE;
    cup_package_choose_gpu_extra(project, package);
    cup_package_choose_groups(project, package, FOR_OTHERS);
    const char *lock = cup_has_current_lock(reading, "uv.lock", package)       ? "uv.lock"
                       : cup_has_current_lock(reading, "pylock.toml", package) ? "pylock.toml"
                                                                               : NULL;
    guint before = reading->into->len;
    if (lock != NULL ? !add_named(reading, lock, error)
                     : !cup_package_add_dependencies(reading, package, project->extras,
                                                     project->groups, error) ||
                           !add_lists(reading, names, package, error))
        return FALSE;
    project->locked &= before == 0;
    if (reading->into->len == before) {
        add_readme(reading, names);
        drop_own_name(reading->into, before, package);
    }
    if (package->installs && !requires_folder(project, reading->folder))
        add_itself(project, reading->folder);
    return cup_package_add_settings(reading, package, error);
}

gboolean
cup_project_add_folder(CupProject *project, const char *folder, GError **error)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return cup_fail_usage(error, _("%s is not a folder"), folder);
    g_autoptr(GPtrArray) seen = cup_texts_new();
    g_autoptr(GPtrArray) names = cup_folder_names(folder);
    CupReading reading = {project, project->requirements, folder, .seen = seen};
    guint before = project->requirements->len, files_before = project->files->len;
    if (!add_requirements(&reading, names, error) || !cup_project_describe_folders(project, error))
        return FALSE;
    add_python_version(&reading);

    g_autoptr(CupSourceTree) tree = cup_source_tree_read(folder);
    if (cup_texts_has(names, "CMakeLists.txt") && tree->cmake_enables_cuda) {
        project->needs_toolkit = TRUE;
        g_ptr_array_add(project->files, cup_path_in(folder, "CMakeLists.txt"));
    }
    CUP_EACH (const char, extension, tree->extensions)
        if (!requires_folder(project, extension))
            cup_project_note(
                project,
                _("%s holds a CUDA extension that the project's lists do not name. To build it, add -e and that folder."),
                extension);
    gboolean lists_packages = project->requirements->len > before;
    /* A few scripts beside a C++ project are its tools. */
    if (lists_packages || !(project->needs_toolkit || cup_texts_has(names, "Dockerfile")))
        cup_project_add_imported_framework(project, tree, names);
    if (!lists_packages && project->requirements->len > before)
        cup_project_note(
            project, "%s",
            _("No file lists what the project needs. If it imports other packages, name them after the folder."));
    /* All that its files list may have been named already. */
    gboolean may_repeat = before > 0 && project->files->len > files_before;
    if (project->requirements->len == before && !may_repeat && !project->needs_toolkit &&
        project->conda_packages->len == 0)
        return cup_texts_has(names, "Dockerfile")
                   ? add_named(&reading, "Dockerfile", error)
                   : cup_fail_usage(
                         error,
                         _("nothing in %s says what it needs; name the packages, or a file with -r"),
                         folder);
    g_autoptr(CupProject) readme = cup_project_new();
    g_autoptr(GPtrArray) seen_from_readme = cup_texts_new();
    add_readme(&(CupReading){readme, readme->requirements, folder, .seen = seen_from_readme},
               names);
    cup_project_compare_with_readme(project, readme, tree, requires_folder(project, folder));
    cup_project_take_commit_date(project, folder, NULL);
    return TRUE;
}
