#include "probe/python/packages.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/builds.h"
#include "catalog/packages.h"
#include "host/files.h"
#include "probe/python/conda.h"
#include "probe/python/interpreter.h"

void
cup_package_set_variant(CupPackage *package, const char *variant)
{
    cup_set(&package->variant, variant);
    cup_set(&package->cuda, cup_variant_cuda(variant));
}

static void
set_cuda(CupPackage *package, const char *cuda)
{
    g_autofree char *minor = cup_version_minor(cuda);
    g_autofree char *variant = g_strconcat("cu", strchr(cuda, '.') != NULL ? minor : cuda, NULL);
    cup_take(&variant, cup_text_replace(variant, ".", ""));
    cup_package_set_variant(package, variant);
}

void
cup_package_set_version(CupPackage *package, const char *version)
{
    const char *label = strchr(version, '+');
    cup_take(&package->version, g_strndup(version, MIN(strcspn(version, "+"), 64)));
    if (label == NULL)
        return;
    g_autofree char *variant = cup_text_match(label, "(cu\\d{2,3}|cpu|rocm\\d[\\d.]*\\d|xpu)");
    const char *torch = cup_label_torch(label + 1);
    if (variant != NULL)
        cup_package_set_variant(package, variant);
    cup_take(&package->for_torch,
             torch != NULL ? g_strdup(torch) : cup_text_match(label, "torch(\\d+\\.\\d+)"));
}

const char *
cup_module_site(const GPtrArray *sites, const char *module)
{
    g_autofree char *file = g_build_filename(module, "__init__.py", NULL);
    CUP_EACH (const char, site, sites)
        if (cup_folder_has(site, file))
            return site;
    return NULL;
}

/* The string that a script assigns to `name`, or gives as its value in a dictionary or a pair. */
static char *
assigned(const char *script, const char *name)
{
    g_autofree char *pattern = g_strdup_printf(
        "(?:^%s *(?::[^=\\n]*)?=|['\"]%s['\"] *[:,]) *['\"]([\\w.+-]{1,64})['\"]", name, name);
    return cup_text_match(script, pattern);
}

/* version.py of torch, torchvision and torchaudio has the local label that PyPI's wheels lack. */
static char *
read_version_script(CupPackage *package)
{
    char *script = cup_folder_peek(package->path, "version.py");
    g_autofree char *version = cup_text_match(script, "^__version__ *= *['\"](\\d[\\w.+-]*)['\"]");
    if (version != NULL)
        cup_package_set_version(package, version);
    return script;
}

/* The oldest cuDNN wheel that a framework accepts is the one that it was built with. */
static char *
required_cudnn(const CupPackage *package, const char *cuda)
{
    g_autofree char *wheel = g_strdup_printf("nvidia-cudnn-cu%d", cup_version_part(cuda, 0));
    return cup_text_match(cup_map_get(package->requires, wheel), "[=>]=(\\d+\\.\\d+(\\.\\d+)?)");
}

static void
describe_torch(CupPackage *package)
{
    g_autofree char *script = read_version_script(package);
    g_autofree char *cuda =
        cup_text_match(script, "^cuda *(?::[^=\\n]*)?= *['\"]?(\\d[\\d.]*|None)");
    g_autofree char *hip = cup_text_match(script, "^hip *(?::[^=\\n]*)?= *['\"](\\d+\\.\\d+)");
    if (cup_version_valid(cuda != NULL ? cuda : ""))
        set_cuda(package, cuda);
    else if (package->variant == NULL && hip != NULL)
        package->variant = g_strconcat("rocm", hip, NULL);
    else if (package->variant == NULL && cuda != NULL)
        package->variant = g_strdup("cpu");

    package->cudnn = required_cudnn(package, package->cuda);
}

/* Newer releases keep the versions out of build_info.py, and in a header. */
static char *
tensorflow_setting(const CupPackage *package, const char *script, const char *name)
{
    g_autofree char *value = assigned(script, name);
    if (value == NULL) {
        g_autofree char *header =
            cup_folder_peek(package->path, "include/third_party/gpus/cuda/cuda_config.h");
        g_autofree char *pattern = g_strdup_printf("(?i)^#define TF_%s \"([^\"]+)\"", name);
        value = cup_text_match(header, pattern);
    }
    return cup_text_match(value, "\\A(?:64_)?(\\d+(\\.\\d+)*)\\z"); /* on Windows: "64_112" */
}

static void
describe_tensorflow(CupPackage *package)
{
    g_autofree char *script = cup_folder_peek(package->path, "python/platform/build_info.py");
    g_autofree char *is_cuda = cup_text_match(script, "is_cuda_build['\"]? *[:,=] *(True|False)");
    if (cup_equal(is_cuda, "False"))
        cup_set(&package->variant, "cpu");
    if (!cup_equal(is_cuda, "True"))
        return;
    g_autofree char *cuda = tensorflow_setting(package, script, "cuda_version");
    if (cuda != NULL)
        set_cuda(package, cuda);
    package->cudnn = required_cudnn(package, package->cuda);
    if (package->cudnn == NULL)
        package->cudnn = tensorflow_setting(package, script, "cudnn_version");
}

static void
describe_onnxruntime(CupPackage *package)
{
    g_autofree char *script = cup_folder_peek(package->path, "capi/build_and_package_info.py");
    g_autofree char *cuda = assigned(script, "cuda_version");
    if (cuda != NULL && cup_version_valid(cuda))
        set_cuda(package, cuda);
    else if (package->distribution == NULL && !cup_equal(package->installer, "conda"))
        cup_set(&package->variant, "cpu");
}

/* From "cupy-cuda12x", or jaxlib's old label "+cuda12.cudnn89". */
static void
describe_by_name(CupPackage *package, const char *name)
{
    g_autofree char *digits = cup_text_match(name, "cuda(\\d{2,3})");
    if (digits != NULL)
        set_cuda(package, digits);
}

static void
describe(CupPackage *package, const CupDistribution *distribution)
{
    if (g_str_equal(package->name, "torch"))
        describe_torch(package);
    else if (cup_package_has_role(package->name, "companion"))
        g_free(read_version_script(package));
    else if (g_str_equal(package->name, "tensorflow"))
        describe_tensorflow(package);
    else if (g_str_equal(package->name, "onnxruntime"))
        describe_onnxruntime(package);
    else if (g_str_equal(package->name, "cupy"))
        describe_by_name(package, package->distribution);
    else if (g_str_equal(package->name, "jaxlib") && distribution != NULL)
        describe_by_name(package, distribution->version);

    if (package->for_torch == NULL)
        package->for_torch =
            cup_text_match(cup_map_get(package->requires, "torch"), "\\A==(\\d+(\\.\\d+)+)");
}

/* JAX runs on CUDA through a plugin, or through an old jaxlib that has it built in. */
static void
describe_jax(CupPackage *jax, const CupPython *python)
{
    const CupPackage *jaxlib = cup_python_package(python, "jaxlib");
    const CupPackage *plugin = cup_jax_plugin(python);
    if (plugin != NULL)
        describe_by_name(jax, plugin->name);
    else if (jaxlib != NULL && jaxlib->cuda != NULL)
        set_cuda(jax, jaxlib->cuda);
    else if (jaxlib != NULL && !cup_folder_has(jaxlib->site, "jax_plugins") &&
             !cup_folder_has(jaxlib->site, "jaxlib/cuda"))
        cup_set(&jax->variant, "cpu");
    if (plugin != NULL)
        jax->cudnn = required_cudnn(plugin, jax->cuda);
    /* The first plugins leave NVIDIA's wheels to jax's extras. */
    if (plugin != NULL && jax->cudnn == NULL)
        jax->cudnn = required_cudnn(jax, jax->cuda);
}

/* Among several, the one beside the module wins, and there the newest, as a failed upgrade leaves
 * the older behind. An editable install keeps its metadata in another folder than the module. */
static const CupDistribution *
best_distribution(const GPtrArray *candidates, const char *site)
{
    const CupDistribution *best = NULL;
    CUP_EACH (const CupDistribution, candidate, candidates) {
        if (candidate->overwritten || (site != NULL && !g_str_equal(candidate->site, site) &&
                                       !cup_folder_has(candidate->info, "direct_url.json")))
            continue;
        gboolean better = best == NULL;
        if (best != NULL && g_str_equal(best->site, candidate->site))
            better = cup_version_compare(candidate->version, best->version) > 0;
        else if (best != NULL)
            better = cup_equal(candidate->site, site);
        if (better)
            best = candidate;
    }
    return best;
}

static gboolean
hides_own(const CupPython *python, const char *site, const char *module)
{
    g_autoptr(GPtrArray) own = cup_texts_of(python->own_site, NULL);
    g_autofree char *real = cup_path_real(site);
    g_autofree char *own_real = cup_path_real(python->own_site);
    return (python->kind == CUP_PYTHON_CONDA || python->kind == CUP_PYTHON_VENV) &&
           !cup_equal(real, own_real) && cup_module_site(own, module) != NULL;
}

static CupPackage *
read_as(const CupPython *python, const char *name, const char *site,
        const CupDistribution *distribution)
{
    const char *module = cup_package_quirk(name, "module");
    CupPackage *package =
        distribution != NULL ? cup_distribution_read(distribution, name) : cup_package_new();
    cup_set(&package->name, name);
    if (site != NULL) {
        cup_set(&package->site, site);
        package->path = g_build_filename(site, module, NULL);
        package->module = g_strdup(module);
        package->hides_own =
            !g_str_equal(site, python->own_site) && hides_own(python, site, module);
        describe(package, distribution);
    } else if (module != NULL && !cup_folder_has(distribution->info, "direct_url.json")) {
        package->problem = g_strdup(_("it is recorded as installed, but its files are gone"));
    }
    return package;
}

/* Where the files tell their own version, the record of that version is the one that counts. */
static CupPackage *
read_known(const CupPython *python, const char *name, const GPtrArray *candidates)
{
    const char *module = cup_package_quirk(name, "module");
    const char *site = module != NULL ? cup_module_site(python->sites, module) : NULL;
    const CupDistribution *best = best_distribution(candidates, site);
    if (site == NULL && best == NULL)
        return NULL;
    g_autoptr(CupPackage) package = read_as(python, name, site, best);
    CUP_EACH (const CupDistribution, other, candidates)
        if (best != NULL && !other->overwritten && cup_equal(other->site, site) &&
            cup_version_compare(best->version, package->version) != 0 &&
            cup_version_compare(other->version, package->version) == 0)
            return read_as(python, name, site, other);
    return g_steal_pointer(&package);
}

gboolean
cup_module_is_there(const GPtrArray *sites, const char *name)
{
    g_autofree char *module = cup_text_replace(name, "-", "_");
    g_autofree char *file = g_strconcat(module, ".py", NULL);
    CUP_EACH (const char, site, sites)
        if (cup_folder_has(site, module) || cup_folder_has(site, file))
            return TRUE;
    return FALSE;
}

static gboolean
is_installed(const CupPython *python, const GPtrArray *distributions, const char *name)
{
    CUP_EACH (const CupDistribution, distribution, distributions)
        if (g_str_equal(distribution->name, name))
            return TRUE;
    return cup_module_is_there(python->sites, name);
}

static void
find_lacks(CupPackage *package, const CupPython *python, const GPtrArray *distributions)
{
    g_autoptr(GPtrArray) names = cup_package_quirks(package->name, "imports");
    CUP_EACH (const char, name, names)
        if (g_hash_table_contains(package->requires, name) &&
            !is_installed(python, distributions, name))
            cup_texts_add(package->lacks, name);
}

void
cup_packages_read(CupPython *python, const GPtrArray *distributions)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    CUP_EACH (const CupDistribution, distribution, distributions)
        g_ptr_array_add(owners, (gpointer)cup_distribution_package(distribution->name));

    CUP_EACH (const char, name, cup_known_packages()) {
        g_autoptr(GPtrArray) candidates = g_ptr_array_new();
        for (guint i = 0; i < owners->len; i++)
            if (g_str_equal(owners->pdata[i], name))
                g_ptr_array_add(candidates, distributions->pdata[i]);
        CupPackage *package = read_known(python, name, candidates);
        if (package == NULL)
            continue;
        find_lacks(package, python, distributions);
        g_ptr_array_add(python->packages, package);
    }
    CUP_EACH (const CupDistribution, distribution, distributions)
        if (cup_package_is_nvidia(distribution->name) &&
            cup_python_package(python, distribution->name) == NULL)
            g_ptr_array_add(python->packages,
                            cup_distribution_read(distribution, distribution->name));

    cup_conda_describe(python->base != NULL ? python->base : python->prefix, python->packages);
    CUP_EACH (CupPackage, package, python->packages)
        if (g_str_equal(package->name, "jax"))
            describe_jax(package, python);
}
