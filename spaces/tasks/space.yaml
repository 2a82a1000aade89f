name: Tasks
description: Keeps a Markdown checklist
