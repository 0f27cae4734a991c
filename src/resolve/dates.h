/* A project worked when it was written, so it gets the Python and the releases of its date. */
#pragma once

#include "resolve/attempt.h"

/* See cup_resolve_date_of_pins(). The pins' files are looked for with each of the Pythons in turn.
 */
char *cup_date_of_pins(const CupAttempt *attempt, const GPtrArray *pythons, char **reason);

/* The day on which it came out, and the one by which most packages had wheels for it. NULL for a
 * Python that the table lacks. */
char *cup_python_released(const char *python);
char *cup_python_adopted(const char *python);

/* Whether today's releases have mostly dropped it. */
gboolean cup_python_is_retired(const char *python);

/* Moves the Pythons (texts) that were in use on that day to the front. */
void cup_pythons_sort_for_date(GPtrArray *pythons, const char *date);

/* Makes the releases of that day the attempt's preferences, wherever it has none that can be kept.
 * They bind nothing, so the judges can still move what the GPU needs moved. Returns FALSE if the
 * index shows no such releases. */
gboolean cup_attempt_prefer_date(CupAttempt *attempt, const char *date);

/* After a framework had to move on to this release: what must move with it takes the releases of
 * that one's time, and not today's. */
void cup_attempt_set_horizon(CupAttempt *attempt, const char *pin);

/* The newest version that met the requirement on that day, or today if it is NULL; or NULL. */
char *cup_attempt_release_on(const CupAttempt *attempt, const char *requirement, const char *day);

/* The release of an extension that was current soon after `torch` came out. NULL unless that is a
 * later one, and torch is younger than both the extension and the project. */
char *cup_attempt_release_for_torch(const CupAttempt *attempt, const CupSourcePackage *source,
                                    const CupResolved *torch);

/* For each package that the corrections move on, prefers its release of the day that they give.
 * What must move with it takes that day's too. */
void cup_attempt_prefer_moved_on(CupAttempt *attempt);
