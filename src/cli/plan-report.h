/* A plan as text and as JSON. */
#pragma once

#include "flow/plan.h"

/* The machine, the choices with their reasons and the notes, or else the conflicts. No steps. */
void cup_print_plan(const CupPlan *plan);

/* The command that activates the environment, and its interpreter. */
void cup_print_how_to_use(const CupEnvironment *environment);

/* The result object: packages, steps, notes, conflicts, python and environment. */
json_t *cup_plan_json(const CupPlan *plan, CupShell shell);
