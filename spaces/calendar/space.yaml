name: Calendar
description: Keeps an iCalendar file
