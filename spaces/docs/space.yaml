name: Docs
description: Writes documentation from the source
