name: A chat continues, with no tools
agent: chat
prompt: My name is Ada.
replies:
  chat:
    - Hello, Ada.
followUps:
  - prompt: Who am I?
    replies:
      chat:
        - You are Ada.
    expect:
      text: Ada
      system: "Available tools: (none)"
      conversation:
        matches: "^user: My name is Ada\\.\\nassistant: .*\\nuser: Who am I\\?$"
