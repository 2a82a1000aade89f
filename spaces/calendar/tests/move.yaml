name: Moving an event changes only its own lines
agent: calendar
prompt: Move the dentist to 8 January 2026, 09:00 to 09:45 Berlin time, with the description "Check-up".
files:
  calendar.ics: "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:other\r\nBEGIN:VEVENT\r\nUID:weekly\r\nDTSTART:20260105T120000Z\r\nRRULE:FREQ=WEEKLY\r\nSUMMARY:Lunch\r\nEND:VEVENT\r\nBEGIN:VEVENT\r\nUID:dentist\r\nDTSTART;TZID=America/New_York:20260701T030000\r\nDURATION:PT1H\r\nSUMMARY:Den\r\n tist\r\nX-MINE:kept\r\nBEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Soon\r\nTRIGGER:-PT5M\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
approvals: approve
replies:
  calendar:
    - calls:
        tool: update-event
        arguments:
          id: dentist
          zone: Europe/Berlin
          start: 2026-01-08T09:00
          end: 2026-01-08T09:45
          description: Check-up
    - It is moved.
expect:
  files:
    calendar.ics:
      matches: ^BEGIN:VCALENDAR\r\nVERSION:2\.0\r\nPRODID:other\r\nBEGIN:VEVENT\r\nUID:weekly\r\nDTSTART:20260105T120000Z\r\nRRULE:FREQ=WEEKLY\r\nSUMMARY:Lunch\r\nEND:VEVENT\r\nBEGIN:VEVENT\r\nUID:dentist\r\nDTSTART:20260108T080000Z\r\nSUMMARY:Den\r\n tist\r\nX-MINE:kept\r\nDTEND:20260108T084500Z\r\nDESCRIPTION:Check-up\r\nDTSTAMP:\d{8}T\d{6}Z\r\nSEQUENCE:1\r\nBEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Soon\r\nTRIGGER:-PT5M\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n$
