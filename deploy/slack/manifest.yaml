# Paste this into "Create New App, From a manifest" at https://api.slack.com/apps. See docs/slack.md.
display_information:
  name: Watchbill
  description: Investigates incidents, and asks before it changes anything.
features:
  bot_user:
    display_name: Watchbill
oauth_config:
  scopes:
    bot:
      - chat:write
      # To hear replies, and to find its own message after a crash, in channels that it was invited to.
      - channels:history
      # The same for private channels. If you use none, remove this and message.groups.
      - groups:history
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - message.channels
      - message.groups
  org_deploy_enabled: false
  token_rotation_enabled: false
