name: Chat
description: Thinks a question through with you
