#include "project/sources.h"
#include "base/text.h"
#include "host/files.h"
#include "host/process.h"
#include "project/reading.h"

#define MAX_NAMES 50000
#define MAX_NAMES_IN_FOLDER 5000
#define MAX_SCRIPTS 200
#define GIT_DEADLINE_MS 10000
#define ENABLES_CUDA                                                                                 \
    "(?i)^[ \\t]*+(enable_language *\\([^)]{0,99}|project *\\([^)]{0,999}\\s|find_package *\\(\\s*)" \
    "(?-i:CUDA)(Toolkit)?[\\s)]"

CUP_DEFINE_RECORD(CupSourceTree, cup_source_tree, CUP_FIELD(CupSourceTree, has_cuda_sources, BOOL),
                  CUP_FIELD(CupSourceTree, cmake_enables_cuda, BOOL),
                  CUP_FIELD(CupSourceTree, extensions, TEXTS),
                  CUP_FIELD(CupSourceTree, scripts, TEXTS));

static gboolean
file_matches(const char *path, const char *pattern)
{
    g_autofree char *text = cup_file_peek(path);
    return cup_matches(text, pattern);
}

GPtrArray *
cup_source_files(const char *top, const char *const *skipped)
{
    GPtrArray *files = cup_texts_new();
    g_autoptr(GPtrArray) folders = cup_texts_of(top, NULL);
    guint seen = 0;
    CUP_EACH (const char, folder, folders) {
        g_autoptr(GPtrArray) names = seen < MAX_NAMES ? cup_folder_names(folder) : cup_texts_new();
        /* An environment or a data set. */
        if (folder != folders->pdata[0] &&
            (names->len > MAX_NAMES_IN_FOLDER || cup_texts_has(names, "pyvenv.cfg") ||
             cup_texts_has(names, "conda-meta")))
            continue;
        seen += names->len;
        CUP_EACH (const char, name, names) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            if (!cup_path_is_real_folder(path))
                cup_texts_add(files, path);
            else if (*name != '.' && !g_strv_contains(skipped, name))
                cup_texts_add(folders, path);
        }
    }
    return files;
}

CupSourceTree *
cup_source_tree_read(const char *top)
{
    static const char *const skipped[] = {"node_modules", NULL};
    CupSourceTree *tree = cup_source_tree_new();
    g_autoptr(GPtrArray) files = cup_source_files(top, skipped);
    g_autofree char *own_script = g_build_filename(top, "setup.py", NULL);
    CUP_EACH (const char, path, files) {
        const char *name = cup_path_name(path);
        if (g_str_has_suffix(name, ".cu"))
            tree->has_cuda_sources = TRUE;
        else if (g_str_equal(name, "CMakeLists.txt"))
            tree->cmake_enables_cuda = tree->cmake_enables_cuda || file_matches(path, ENABLES_CUDA);
        else if (g_str_equal(name, "setup.py") && !g_str_equal(path, own_script) &&
                 file_matches(path, "CUDAExtension"))
            g_ptr_array_add(tree->extensions, g_path_get_dirname(path));
        else if (g_str_has_suffix(name, ".py") && tree->scripts->len < MAX_SCRIPTS)
            cup_texts_add(tree->scripts, path);
    }
    return tree;
}

/* These commands of git's use no hook, filter or pager. Only fetching a missing object would run a
 * program that the repository names, so no protocol is allowed. */
static char *
ask_git(const char *folder, const char *command, const char *path)
{
    g_autoptr(GPtrArray) argv = cup_texts_of("git", "-c", "core.fsmonitor=", "-C", folder, NULL);
    g_ptr_array_extend_and_steal(argv, cup_texts_words(command));
    cup_texts_add(argv, path);
    g_auto(GStrv) variables = g_environ_unsetenv(g_get_environ(), "GIT_DIR");
    variables = g_environ_setenv(variables, "GIT_ALLOW_PROTOCOL", "none", TRUE);
    variables = g_environ_setenv(variables, "GIT_NO_LAZY_FETCH", "1", TRUE);
    CupRunOptions options = {.environment = variables, .deadline_ms = GIT_DEADLINE_MS};
    g_autoptr(CupResult) result = cup_run(argv, &options, NULL);
    return result != NULL && result->status == 0 && *result->out != '\0' ? g_strdup(result->out)
                                                                         : NULL;
}

void
cup_project_take_commit_date(CupProject *project, const char *folder, const char *file)
{
    g_autofree char *tracked = ask_git(folder, "ls-tree HEAD --", file != NULL ? file : ".");
    g_autofree char *commit =
        tracked != NULL
            ? ask_git(folder, "rev-list -1 --timestamp HEAD -- :/ :/!*.md :/!*.rst :/!.github",
                      ":/!LICENSE*")
            : NULL;
    g_autofree char *seconds = cup_text_match(commit, "\\A(\\d{9,10}) ");
    g_autoptr(GDateTime) time =
        seconds != NULL ? g_date_time_new_from_unix_utc(g_ascii_strtoll(seconds, NULL, 10)) : NULL;
    g_autofree char *date = time != NULL ? g_date_time_format(time, "%F") : NULL;
    if (g_strcmp0(date, project->date) <= 0)
        return;
    cup_set(&project->date, date);
    cup_set(&project->date_reason, _("the day of the last commit to its code"));
}
