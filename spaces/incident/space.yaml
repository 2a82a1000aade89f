name: Incident
description: Finds the cause of an incident from saved evidence, and applies a narrow fix
