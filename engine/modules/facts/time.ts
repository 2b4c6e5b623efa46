import { sh } from "../../transport/script.ts";
import type { Collector } from "./survey.ts";

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

export const dateTime: Collector = {
  subsets: ["date_time"],
  minimal: true,
  // %N goes last, since BusyBox may not know it.
  probes: { date: sh`LC_ALL=C date '+%s %Y %m %d %H %M %S %w %W %z %Z %N'` },
  facts(survey) {
    const [epoch, year, month, day, hour, minute, second, weekday, week, offset, zone, nanoseconds = ""] =
      survey("date").split(" ");
    if (!epoch) return {};
    const micro = /^\d{6}/.exec(nanoseconds)?.[0] ?? "000000";
    const utc = new Date(Number(epoch) * 1000).toISOString().slice(0, 19);
    const basic = `${year}${month}${day}T${hour}${minute}${second}`;
    return {
      date_time: {
        year,
        month,
        day,
        hour,
        minute,
        second,
        epoch,
        epoch_int: epoch,
        date: `${year}-${month}-${day}`,
        time: `${hour}:${minute}:${second}`,
        weekday: WEEKDAYS[Number(weekday)],
        weekday_number: weekday,
        weeknumber: week,
        iso8601: `${utc}Z`,
        iso8601_micro: `${utc}.${micro}Z`,
        iso8601_basic: basic + micro,
        iso8601_basic_short: basic,
        tz: zone,
        tz_offset: offset,
      },
    };
  },
};
