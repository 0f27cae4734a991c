/* A package with compiled code of its own may require a second framework for some side job, as
 * TensorFlow 2.12 and mediapipe do JAX. That one's GPU build would take gigabytes, and often could
 * not share NVIDIA's libraries with the framework that does the work. */
#include "base/text.h"
#include "catalog/packages.h"
#include "resolve/attempt.h"

/* A pure Python package computes with the framework, and one with GPU code of its own extends it,
 * unless it is a framework itself. */
static gboolean
works_without(CupAttempt *attempt, const CupResolved *package, const char *framework)
{
    if (package == NULL || package->line != NULL || strstr(package->name, framework) != NULL)
        return FALSE;
    if (cup_package_has_role(package->name, "framework"))
        return TRUE;
    if (package->kept) {
        const CupPackage *there = cup_python_package(&attempt->machine.python, package->name);
        return (there == NULL || !there->uses_gpu) &&
               cup_present_is_compiled(cup_present_find(attempt->installed, package->name));
    }
    g_autoptr(CupResolved) found = cup_attempt_index_file(attempt, package->name, package->version);
    if (found == NULL || found->url == NULL || !cup_resolved_is_compiled_wheel(found))
        return FALSE;
    g_autoptr(CupWheelEvidence) evidence = cup_attempt_examine(attempt, found);
    return !evidence->uses_gpu;
}

/* Whether the request names neither it nor a part of it, and there is another framework. */
static gboolean
is_second_framework(const CupAttempt *attempt, const CupResolved *package)
{
    gboolean has_another = FALSE;
    CUP_EACH (const CupResolved, other, attempt->packages) {
        if (other->name == NULL)
            continue;
        if (other->requested && strstr(other->name, package->name) != NULL)
            return FALSE;
        has_another |= other != package && cup_is_python_package(other->name) &&
                       cup_package_has_role(other->name, "framework");
    }
    return has_another;
}

static gboolean
is_incidental(CupAttempt *attempt, const CupResolved *package)
{
    if (package->name == NULL || cup_package_quirk(package->name, "gpu-code") == NULL ||
        package->required_by->len == 0 || !is_second_framework(attempt, package))
        return FALSE;
    const CupPackage *there = cup_python_package(&attempt->machine.python, package->name);
    if (package->kept && there != NULL && there->cuda != NULL)
        return FALSE;
    CUP_EACH (const char, asker, package->required_by)
        if (!works_without(attempt, cup_resolved_find(attempt->packages, asker), package->name))
            return FALSE;
    return TRUE;
}

void
cup_attempt_find_incidental(CupAttempt *attempt)
{
    g_ptr_array_set_size(attempt->incidental, 0);
    CUP_EACH (const CupResolved, package, attempt->packages) {
        if (attempt->cuda == 0 || !is_incidental(attempt, package))
            continue;
        cup_texts_add(attempt->incidental, package->name);
        g_autofree char *note = g_strdup_printf(
            _("%s comes only with %s, so it is left on the CPU. Name it to get its GPU build."),
            package->name, (const char *)package->required_by->pdata[0]);
        if (!package->kept)
            cup_texts_add_once(attempt->notes, note);
    }
}
