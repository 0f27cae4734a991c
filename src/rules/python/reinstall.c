#include "rules/python/reinstall.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/libraries.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "catalog/windows-dlls.h"

gboolean
cup_path_is_in_environment(const CupMachine *machine, const char *path)
{
    CUP_EACH (const char, site, machine->python.sites)
        if (cup_path_within(path, site))
            return TRUE;
    return machine->python.kind == CUP_PYTHON_CONDA &&
           cup_path_within(path, machine->python.prefix);
}

gboolean
cup_advise_conda(const CupMachine *machine, CupFinding *finding, const char *requirement,
                 gboolean again)
{
    if (machine->python.kind != CUP_PYTHON_CONDA)
        return FALSE;
    cup_advise_requirement(finding, CUP_WITH_CONDA, requirement, again);
    return TRUE;
}

static void
advise_pip(CupFinding *finding, const CupPackage *beside, const char *requirement, gboolean again)
{
    cup_advise_requirement(finding, cup_equal(beside->installer, "uv") ? CUP_WITH_UV : CUP_WITH_PIP,
                           requirement, again);
}

/* An installer would meet the requirement, and leave the packages that it shuts out broken. */
static gboolean
shuts_others_out(const CupMachine *machine, const char *requirement)
{
    gsize length = strcspn(requirement, "<>=!~");
    g_autofree char *name = g_strndup(requirement, length);
    const char *accepted = cup_map_get(machine->python.accepted, name);
    return accepted != NULL && !cup_ranges_meet(accepted, requirement + length);
}

char *
cup_requirement_for_all(const CupMachine *machine, const char *name, const char *range)
{
    const char *for_all = cup_map_get(machine->python.required, name);
    return g_strconcat(name, for_all != NULL && cup_ranges_meet(for_all, "") ? for_all : range,
                       NULL);
}

void
cup_advise_install(const CupMachine *machine, CupFinding *finding, const CupPackage *beside,
                   const char *requirement)
{
    if (cup_equal(beside->installer, "conda") &&
        cup_advise_conda(machine, finding, requirement, FALSE))
        return;
    if (shuts_others_out(machine, requirement))
        cup_texts_add_once(finding->remedy.install, requirement);
    else
        advise_pip(finding, beside, requirement, FALSE);
}

static char *
pinned(const CupPackage *package, const char *extra)
{
    return g_strconcat(package->distribution != NULL ? package->distribution : package->name, extra,
                       package->version != NULL ? "==" : NULL, package->version, NULL);
}

void
cup_advise_reinstall(const CupMachine *machine, CupFinding *finding, const CupPackage *package)
{
    g_autofree char *requirement = pinned(package, "");
    /* The default index may hold another build of the same version, so the planner must choose. */
    if (g_str_equal(package->name, "torch") || cup_package_has_role(package->name, "companion") ||
        cup_package_has_role(package->name, "extension"))
        cup_texts_add_once(finding->remedy.replace, package->name);
    else if (!cup_equal(package->installer, "conda") ||
             !cup_advise_conda(machine, finding, requirement, TRUE))
        advise_pip(finding, package, requirement, TRUE);
}

static gboolean
advise_conda_library(const CupMachine *machine, CupFinding *finding, const CupPackage *package,
                     const CupLibrary *library)
{
    const char *name = cup_row_text(cup_library_row(library->name), "conda");
    gboolean in_toolkit = package->cuda != NULL && cup_version_part(package->cuda, 0) < 12 &&
                          !g_str_equal(name, "cudnn") && !g_str_equal(name, "nccl");
    g_autofree char *requirement = in_toolkit ? g_strconcat("cudatoolkit=", package->cuda, NULL)
                                   : g_str_equal(name, "cudnn") && package->cudnn != NULL
                                       ? g_strdup_printf("cudnn>=%s,<%d", package->cudnn,
                                                         cup_version_part(package->cudnn, 0) + 1)
                                       : g_strdup(name);
    return cup_advise_conda(machine, finding, requirement, TRUE);
}

/* The installed wheel that holds the library, or NULL. */
static const CupPackage *
wheel_of(const CupPython *python, const CupRow *row, const char *cuda)
{
    const char *stem = cup_row_text(row, "wheel");
    g_autofree char *suffixed = g_strdup_printf("%s-cu%d", stem, cup_version_part(cuda, 0));
    const CupPackage *wheel = cup_python_package(python, suffixed);
    return wheel == NULL && cup_version_part(cuda, 0) >= 13 ? cup_python_package(python, stem)
                                                            : wheel;
}

const CupPackage *
cup_library_asker(const CupMachine *machine, const CupPackage *package)
{
    const CupPackage *plugin =
        g_str_equal(package->name, "jax") ? cup_jax_plugin(&machine->python) : NULL;
    return plugin != NULL ? plugin : package;
}

gboolean
cup_package_asks_for_wheels(const CupPackage *package)
{
    GHashTableIter iter;
    gpointer name;
    g_hash_table_iter_init(&iter, package->requires);
    while (g_hash_table_iter_next(&iter, &name, NULL))
        if (cup_package_is_cuda_part(name))
            return TRUE;
    return FALSE;
}

/* Where a package holds one of NVIDIA's libraries back and leaves another free, the other may have
 * come to need more than the first has. */
static gboolean
advise_older_asker(const CupMachine *machine, CupFinding *finding, const CupPackage *package,
                   const CupLibrary *library)
{
    const CupRow *row = cup_library_row(cup_path_name(library->too_old_for));
    const CupPackage *ahead = row != NULL ? wheel_of(&machine->python, row, package->cuda) : NULL;
    const CupPackage *asker = cup_library_asker(machine, package);
    if (ahead == NULL || cup_matches(cup_map_get(asker->requires, ahead->name), "=="))
        return FALSE;
    g_ptr_array_add(finding->remedy.install, cup_library_wheel_before(ahead->name, ahead->version));
    return TRUE;
}

/* The installed wheel may be of a major version whose library has another name. Other packages may
 * need that one, so the planner gets the requirement. */
static gboolean
advise_other_major(CupFinding *finding, const CupPackage *package, const CupPackage *wheel,
                   const CupLibrary *library)
{
    g_autofree char *requirement =
        cup_library_requirement(library->name, cup_version_part(package->cuda, 0));
    const char *range = requirement != NULL ? strchr(requirement, '>') : NULL;
    if (range == NULL || wheel->version == NULL || cup_range_allows(range, wheel->version))
        return FALSE;
    cup_texts_add_once(finding->remedy.install, requirement);
    return TRUE;
}

static gboolean
advise_wheel(const CupMachine *machine, CupFinding *finding, const CupPackage *package,
             const CupLibrary *library)
{
    const CupPackage *asker = cup_library_asker(machine, package);
    const CupPackage *wheel =
        wheel_of(&machine->python, cup_library_row(library->name), package->cuda);
    const char *range = wheel != NULL ? cup_map_get(asker->requires, wheel->name) : NULL;
    gboolean files_lost =
        !cup_path_is_in_environment(machine, library->path) || library->problem != NULL;
    if (!files_lost && cup_matches(range, "<") && cup_range_allows(range, wheel->version) &&
        advise_older_asker(machine, finding, package, library))
        return TRUE;
    if (wheel != NULL && !cup_matches(range, "[~=]=|<") &&
        advise_other_major(finding, package, wheel, library))
        return TRUE;
    if (wheel != NULL && (range != NULL ? cup_range_allows(range, wheel->version) : files_lost)) {
        g_autofree char *requirement = pinned(wheel, "");
        advise_pip(finding, wheel, requirement, TRUE);
        return TRUE;
    }
    if (!cup_package_asks_for_wheels(asker) || !cup_package_is_known(package->name))
        return FALSE;
    /* Asked for the version that is there, an installer just brings what that one requires. */
    const char *extras = cup_package_quirk(package->name, "extras");
    g_autofree char *extra = asker != package ? g_strdup_printf("[cuda%s]", package->cuda)
                             : extras != NULL ? g_strdup_printf("[%s]", extras)
                                              : g_strdup("");
    g_autofree char *requirement = pinned(package, extra);
    advise_pip(finding, package, requirement, FALSE);
    return TRUE;
}

gboolean
cup_advise_library_wheels(CupFinding *finding, const CupPackage *package)
{
    g_autoptr(GPtrArray) requirements = cup_texts_new();
    /* Of cuDNN's builds, the one for CUDA 12 runs on the most GPUs and drivers. */
    int cuda = package->cuda != NULL ? cup_version_part(package->cuda, 0) : 12;
    CUP_EACH (const char, name, finding->remedy.libraries) {
        g_autofree char *requirement = cup_library_requirement(name, cuda);
        if (requirement == NULL)
            return FALSE;
        cup_texts_add_once(requirements, requirement);
    }
    CUP_EACH (const char, requirement, requirements)
        advise_pip(finding, package, requirement, FALSE);
    finding->remedy.find_libraries = requirements->len > 0;
    return requirements->len > 0;
}

/* A toolkit from cudaup's store serves a package that brings no CUDA libraries. */
static gboolean
advise_toolkit(CupFinding *finding, const CupPackage *package, const CupLibrary *library)
{
    const char *number = strstr(library->name, ".so.");
    g_autofree char *spec = NULL;
    if (cup_library_is_cudnn(library->name) && number != NULL)
        spec = g_strdup_printf("cudnn@%d", cup_version_part(number + strlen(".so."), 0));
    else if (cup_library_is_of_cuda(library->name, package->cuda) == CUP_YES)
        spec = g_strconcat("cuda@", package->cuda, NULL);
    if (spec != NULL)
        cup_texts_add_once(finding->remedy.install, spec);
    return spec != NULL;
}

static void
advise_toolkit_dll(CupFinding *finding, const CupPackage *package, const CupLibrary *library)
{
    g_autofree char *soname = cup_dll_soname(library->name);
    int cuda = cup_version_part(package->cuda, 0);
    g_autofree char *cudnn = cup_library_is_cudnn(soname)
                                 ? g_strconcat(" cudnn@", strrchr(soname, '.') + 1, NULL)
                                 : NULL;
    g_autofree char *specs = g_strdup_printf("cuda@%d%s", cuda, cudnn != NULL ? cudnn : "");
    cup_advise(finding, "install-and-use-toolkit", "specs", specs, "cuda", CUP_DIGITS(cuda), NULL);
}

/* Packages for Windows bring their DLLs with them, except for TensorFlow, CuPy and ONNX Runtime. */
static gboolean
advise_dll(const CupMachine *machine, CupFinding *finding, const CupPackage *package,
           const CupLibrary *library)
{
    if (library->path != NULL && !cup_path_is_in_environment(machine, library->path))
        return FALSE;
    if (library->path == NULL && cup_dll_kind(library->name) == CUP_DLL_WINDOWS)
        cup_advise(finding, "update-windows", NULL);
    else if (g_str_has_prefix(library->name, "libomp140"))
        cup_advise(finding, "use-release-with-dll", NULL);
    else if (g_str_equal(package->name, "tensorflow"))
        cup_advise(finding, "install-tensorflow-dlls", NULL);
    else if (library->optional && package->cuda != NULL && cup_library_row(library->name) != NULL)
        advise_toolkit_dll(finding, package, library);
    else
        cup_advise_reinstall(machine, finding, package);
    return TRUE;
}

gboolean
cup_advise_library(const CupMachine *machine, CupFinding *finding, const CupPackage *package,
                   const CupLibrary *library)
{
    if (g_str_has_prefix(library->name, "libstdc++"))
        return cup_advise_conda(machine, finding, "libstdcxx-ng>=15", FALSE);
    if (machine->system.platform == CUP_WINDOWS_X86_64)
        return advise_dll(machine, finding, package, library);
    if (cup_library_row(library->name) == NULL) {
        gboolean own = cup_path_within(library->path, package->path) ||
                       (!package->links_torch && (g_str_has_prefix(library->name, "libtorch") ||
                                                  g_str_has_prefix(library->name, "libc10")));
        if (own)
            cup_advise_reinstall(machine, finding, package);
        return own;
    }
    if (cup_equal(package->installer, "conda"))
        return advise_conda_library(machine, finding, package, library);
    return advise_wheel(machine, finding, package, library) ||
           advise_conda_library(machine, finding, package, library) ||
           (library->passed_over->len == 0 && advise_toolkit(finding, package, library));
}
