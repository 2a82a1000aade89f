name: The calendar refuses times that it cannot be sure of
agent: calendar
prompt: Book 29 March 2026 from 02:30 to 04:00 Berlin time.
files:
  calendar.ics: "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:other\r\nBEGIN:VEVENT\r\nUID:weekly\r\nDTSTART:20260105T120000Z\r\nRRULE:FREQ=WEEKLY\r\nSUMMARY:Lunch\r\nEND:VEVENT\r\nBEGIN:VEVENT\r\nUID:dentist\r\nDTSTART;TZID=America/New_York:20260701T030000\r\nDURATION:PT1H\r\nSUMMARY:Den\r\n tist\r\nX-MINE:kept\r\nBEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Soon\r\nTRIGGER:-PT5M\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
approvals: approve
replies:
  calendar:
    - calls:
        tool: create-event
        arguments:
          title: Call
          start: 2026-03-29T02:30
          end: 2026-03-29T04:00
          zone: Europe/Berlin
        expect: { result: does not exist }
    - calls:
        tool: create-event
        arguments:
          title: Call
          start: 2026-10-25T02:30
          end: 2026-10-25T04:00
          zone: Europe/Berlin
        expect: { result: occurs twice }
    - calls:
        tool: create-event
        arguments:
          title: Call
          start: 2026-02-30
          end: 2026-03-01
          zone: Europe/Berlin
        expect: { result: not a valid }
    - calls:
        tool: create-event
        arguments:
          title: Call
          start: 2026-07-02
          end: 2026-07-01
          zone: Europe/Berlin
        expect: { result: after the start }
    - calls:
        tool: create-event
        arguments: { title: Call, start: 2026-07-01, end: 2026-07-01, zone: Mars/Base }
        expect: { result: zone database }
    - calls:
        tool: update-event
        arguments:
          id: weekly
          zone: Europe/Berlin
          start: 2026-07-01
          end: 2026-07-01
        expect: { result: repeating }
    - The clocks skip 02:30 that night.
expect:
  files:
    calendar.ics:
      equals: "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:other\r\nBEGIN:VEVENT\r\nUID:weekly\r\nDTSTART:20260105T120000Z\r\nRRULE:FREQ=WEEKLY\r\nSUMMARY:Lunch\r\nEND:VEVENT\r\nBEGIN:VEVENT\r\nUID:dentist\r\nDTSTART;TZID=America/New_York:20260701T030000\r\nDURATION:PT1H\r\nSUMMARY:Den\r\n tist\r\nX-MINE:kept\r\nBEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Soon\r\nTRIGGER:-PT5M\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
