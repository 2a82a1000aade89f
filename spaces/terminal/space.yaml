name: Terminal
description: Writes and runs shell commands
