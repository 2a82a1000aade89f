name: Notes
description: Keeps and finds Markdown notes
