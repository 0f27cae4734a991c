/* Healing drift: a set that resolved, and fails to import because a dependency has moved on. */
#pragma once

#include "resolve/resolution.h"
#include "verify/imports.h"

/* Adds to `corrections` the step in time that is most likely to cure the failure, and returns
 * a line that says why. NULL if there is nothing left to try. `earlier` are the corrections that
 * the failed attempt was made with. */
char *cup_drift_correct(const CupResolution *resolution, const CupImportFailure *failure,
                        const CupCorrections *earlier, CupCorrections *corrections);

/* The same where the doctor knows the `constraint` that cures it, which may be NULL. */
char *cup_drift_correct_as_advised(const CupResolution *resolution, const CupImportFailure *failure,
                                   const char *constraint, const CupCorrections *earlier,
                                   CupCorrections *corrections);

/* The same where one of NVIDIA's libraries that `package` loads is too new for another. Their
 * wheels do not say which releases of each other they need. */
char *cup_drift_correct_libraries(const CupPython *python, const CupPackage *package,
                                  CupCorrections *corrections);
