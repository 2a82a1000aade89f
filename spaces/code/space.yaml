name: Code
description: Designs, debugs, tests, reviews and packages software
