name: Design
description: Builds and reviews user interfaces
