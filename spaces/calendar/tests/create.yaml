name: The calendar writes valid iCalendar after what others wrote
agent: calendar
prompt: Book 1 July 2026 from 09:30 to 10:30 Berlin time, and 31 December off.
files:
  calendar.ics: "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:other\r\nBEGIN:VEVENT\r\nUID:weekly\r\nDTSTART:20260105T120000Z\r\nRRULE:FREQ=WEEKLY\r\nSUMMARY:Lunch\r\nEND:VEVENT\r\nBEGIN:VEVENT\r\nUID:dentist\r\nDTSTART;TZID=America/New_York:20260701T030000\r\nDURATION:PT1H\r\nSUMMARY:Den\r\n tist\r\nX-MINE:kept\r\nBEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Soon\r\nTRIGGER:-PT5M\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
approvals: approve
replies:
  calendar:
    - calls:
        tool: create-event
        arguments:
          title: |-
            a,b;c\d
            END:VEVENT éééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééé
          start: 2026-07-01T09:30
          end: 2026-07-01T10:30
          zone: Europe/Berlin
        expect:
          result: "May clash with Wed 2026-07-01 09:00 to Wed 2026-07-01 10:00: Dentist"
    - calls:
        tool: create-event
        arguments:
          title: |-
            a,b;c\d
            END:VEVENT éééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééé
          start: 2026-07-01T09:30
          end: 2026-07-01T10:30
          zone: Europe/Berlin
        expect: { result: Already there }
    - calls:
        tool: create-event
        arguments:
          title: Off
          start: 2026-12-31
          end: 2026-12-31
          zone: Europe/Berlin
    - calls:
        tool: list-events
        arguments: { zone: Europe/Berlin, from: 2026-07-01, days: 1 }
        expect:
          result:
            matches: "Events: 3.*RRULE:FREQ=WEEKLY.*Dentist.*09:30 to .* 10:30: a,b;c\\\\d END"
    - Both are booked.
expect:
  files:
    calendar.ics:
      excludes: �
      contains:
        - "DTSTART:20260701T073000Z\r\nDTEND:20260701T083000Z\r\nSUMMARY:a\\,b\\;c\\\\d\\nEND:VEVENT ééééééééééééééééééééé\r\n ééééééééééééééééééééééééééééééééééééé\r\n éééééééééééééééééééééé\r\n"
        - "DTSTART;VALUE=DATE:20261231\r\nDTEND;VALUE=DATE:20270101\r\n"
      matches:
        - ^BEGIN:VCALENDAR\r\nVERSION:2\.0\r\nPRODID:other\r\nBEGIN:VEVENT\r\nUID:weekly\r\nDTSTART:20260105T120000Z\r\nRRULE:FREQ=WEEKLY\r\nSUMMARY:Lunch\r\nEND:VEVENT\r\nBEGIN:VEVENT\r\nUID:dentist\r\nDTSTART;TZID=America/New_York:20260701T030000\r\nDURATION:PT1H\r\nSUMMARY:Den\r\n tist\r\nX-MINE:kept\r\nBEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Soon\r\nTRIGGER:-PT5M\r\nEND:VALARM\r\nEND:VEVENT\r\n
        - ^([^\r\n]{1,75}\r\n)+$
