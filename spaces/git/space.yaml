name: Git
description: Explains and tends a repository's history
