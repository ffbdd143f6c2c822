//! Dates inside sentences.

use super::*;

fn sentences(table: &str) {
    check(table, |text| summary(text, &wednesday()));
}

/// Each phrase must leave the title whole and give this due date.
fn phrases(table: &str) {
    check(table, |phrase| summary(&format!("call mom {phrase}"), &wednesday()).replace("call mom | ", ""));
}

#[test]
fn reads_relative_days() {
    phrases(
        "today => 02-03
        TOMORROW => 02-04
        tmrw => 02-04
        the day after tomorrow => 02-05
        friday => 02-05
        fri => 02-05
        sat => 02-06
        on sun => 02-07
        wednesday => 02-03
        this monday => 02-08
        this coming wednesday => 02-10
        next friday => 02-12
        next tues => 02-09
        friday after next => 02-19
        on Friday of next week => 02-12
        next week on thursday => 02-11
        next week => 02-08
        sometime next week => 02-08
        the week after next => 02-15
        this week => 02-05
        next month => 03-01
        next year => 2028-01-01
        this weekend => 02-06
        over the weekend => 02-06
        next weekend => 02-13
        end of month => 02-28
        by the end of the week => 02-05
        at the end of next month => 03-31
        end of the quarter => 03-31
        start of next week => 02-08
        beginning of the month => 03-01
        end of year => 12-31
        end of March => 03-31
        mid-June => 06-15
        early next week => 02-08
        by eod => 02-03
        eod friday => 02-05
        tomorrow eod => 02-04
        end of tomorrow => 02-04
        eow => 02-05
        eom => 02-28
        in June => 06-01
        in 3 days => 02-06
        in 3d => 02-06
        in a fortnight => 02-17
        in a couple of weeks => 02-17
        in 2 weeks' time => 02-17
        in three business days => 02-08
        within 5 working days => 02-10
        in 1 year and 2 months => 2028-04-03
        2 weeks from tuesday => 02-23
        a week on friday => 02-12
        a week from today => 02-10
        3 days before March 3 => 02-28
        in two weeks on monday => 02-15
        friday in 2 weeks => 02-19
        two Fridays from now => 02-12
        next month on the 5th => 03-05
        in June on the 5th => 06-05
        next year March 3 => 2028-03-03
        tomorrow, Feb 4 => 02-04
        four days later => 02-07",
    );
}

#[test]
fn reads_calendar_dates() {
    phrases(
        "March 3 => 03-03
        on mar. 3rd => 03-03
        Dec-1 => 12-01
        Oct/2 => 10-02
        3 March => 03-03
        3rd of May => 05-03
        the twenty second of June => 06-22
        June the 5th => 06-05
        January 5 => 2028-01-05
        Feb 29 => 2028-02-29
        January 12, 2026 => 2026-01-12
        5 Jan '29 => 2029-01-05
        July fourth two thousand thirty => 2030-07-04
        March 3 next year => 2028-03-03
        March 3-5 => 03-03
        3-5 March => 03-03
        Friday, March 5th => 03-05
        Fri 5 Mar 2027 => 03-05
        March 5 (Friday) => 03-05
        friday the 12th => 02-12
        Mon 15th => 02-15
        on the 15th => 02-15
        on the 2nd => 03-02
        on the 30th => 03-30
        by the first => 03-01
        on the 20th of next month => 03-20
        the second Monday of next month => 03-08
        the last friday in march => 03-26
        on the last day of the month => 02-28
        last business day of the month => 02-26
        3/4 => 03-04
        22/4 => 04-22
        on 4-22 => 04-22
        3/4/28 => 2028-03-04
        22.04.2027 => 04-22
        2027-12-01 => 12-01
        Sep-23-2028 => 2028-09-23
        23 Sep 28 => 2028-09-23
        2028-23-Sep => 2028-09-23
        2028 March 4 => 2028-03-04
        2027-03-01T09:00:00Z => 03-01 10:00 fixed
        2027-03-01T09:00:00.250-05:00 => 03-01 15:00 fixed
        2027-03-01T09:30 => 03-01 09:30 fixed
        2027-03-01 09:30 => 03-01 09:30 fixed",
    );
}

#[test]
fn the_setting_orders_numeric_dates() {
    let context = Context { order: DateOrder::DayFirst, ..wednesday() };
    check(
        "pay 3/4 => pay | 04-03
        pay 4/22 => pay | 04-22
        pay on 3.4 => pay | 04-03
        pay 03.04.2027 => pay | 04-03
        pay 2027-03-04 => pay | 03-04
        pay at 8.10 => pay | 02-03 20:10 fixed",
        |text| summary(text, &context),
    );
}

#[test]
fn reads_times() {
    phrases(
        "3pm => 02-03 15:00 fixed
        9am => 02-04 09:00 fixed
        at 3 => 02-03 15:00 fixed
        at 8 => 02-03 20:00 fixed
        at 9:30 => 02-04 09:30 fixed
        @ 11 => 02-03 11:00 fixed
        15:00 => 02-03 15:00 fixed
        at 07:30 => 02-04 07:30 fixed
        at 0730 => 02-04 07:30 fixed
        8.30pm => 02-03 20:30 fixed
        8 30 pm => 02-03 20:30 fixed
        340 p.m. => 02-03 15:40 fixed
        at 7p => 02-03 19:00 fixed
        12am => 02-04 00:00 fixed
        12pm => 02-03 12:00 fixed
        noon => 02-03 12:00 fixed
        at midnight => 02-04 00:00 fixed
        mid-afternoon => 02-03 14:00 fixed
        11ish => 02-03 11:00 fixed
        at around 5 => 02-03 17:00 fixed
        five o’clock => 02-03 17:00 fixed
        at half past four => 02-03 16:30 fixed
        at half four => 02-03 16:30 fixed
        quarter to one => 02-03 12:45 fixed
        at ten to five => 02-03 16:50 fixed
        20 min past six in the evening => 02-03 18:20 fixed
        at six oh five pm => 02-03 18:05 fixed
        at 11 at night => 02-03 23:00 fixed
        1 o'clock lunchtime => 02-03 13:00 fixed
        3-4pm => 02-03 15:00 fixed
        11-1pm => 02-03 11:00 fixed
        from 2 to 4pm => 02-03 14:00 fixed
        between 3 and 4pm => 02-03 15:00 fixed
        3pm EST => 02-03 21:00 fixed
        friday 3pm GMT+2 => 02-05 14:00 fixed
        friday 3pm UTC -05:00 => 02-05 21:00 fixed
        friday 3pm Europe/London => 02-05 16:00 fixed
        friday 3pm America/New_York => 02-05 21:00 fixed
        friday 3pm New York time => 02-05 21:00 fixed
        at 14h => 02-03 14:00 fixed
        3pm ET tomorrow => 02-04 21:00 fixed
        friday pm => 02-05 15:00
        on the evening of the 5th at 7 => 02-05 19:00 fixed
        in the afternoon five thirty => 02-03 17:30 fixed
        three mins to five thirty => 02-03 17:27 fixed
        by 5 => 02-03 17:00
        tonight => 02-03 20:00
        this evening => 02-03 18:00
        this morning => 02-03
        tomorrow morning => 02-04 09:00
        in the morning => 02-04 09:00
        first thing tomorrow => 02-04 09:00
        tonight at 1 => 02-04 01:00 fixed
        friday at midnight => 02-06 00:00 fixed
        wednesday 9am => 02-10 09:00 fixed
        wednesday 11am => 02-03 11:00 fixed
        today at 9 => 02-03 21:00 fixed
        tomorrow at 9 => 02-04 09:00 fixed
        tomorrow at 15 => 02-04 15:00 fixed
        tomorrow@3pm => 02-04 15:00 fixed
        tomorrow by 5pm => 02-04 17:00
        sun 3pm => 02-07 15:00 fixed
        at 7 on Sunday evening => 02-07 19:00 fixed
        at 8 May 5 => 05-05 08:00 fixed
        3 May 5pm => 05-03 17:00 fixed
        March 3 3-4pm => 03-03 15:00 fixed
        friday 3-4pm => 02-05 15:00 fixed
        friday from 2 to 4 => 02-05 14:00 fixed
        in 3 days at noon => 02-06 12:00 fixed
        in 90 minutes => 02-03 11:30 fixed
        in an hour and a half => 02-03 11:30 fixed
        in 1h30 => 02-03 11:30 fixed
        in a quarter of an hour => 02-03 10:15 fixed",
    );
}

#[test]
fn takes_dates_from_anywhere_in_the_sentence() {
    sentences(
        "decorate the hall tomorrow => decorate the hall | 02-04
        tomorrow call mom at 3pm => call mom | 02-04 15:00 fixed
        at 3 call mom on friday => call mom | 02-05 15:00 fixed
        Tomorrow, call mom => call mom | 02-04
        call mom, tomorrow => call mom | 02-04
        call mom (friday) => call mom | 02-05
        friday dentist => dentist | 02-05
        tomorrow at 3 dentist => dentist | 02-04 15:00 fixed
        tomorrow meeting with Ann => meeting with Ann | 02-04
        on the 15th pay rent => pay rent | 02-15
        next week see Ann on tuesday => see Ann | 02-09
        dinner friday at 7 => dinner | 02-05 19:00 fixed
        movie night at 8 tomorrow => movie night | 02-04 20:00 fixed
        set an alarm for 6 => set an alarm | 02-04 06:00 fixed
        read chapter 10 tonight => read chapter 10 | 02-03 20:00
        book room 5 March 3 => book room 5 | 03-03
        book a table for 4 tomorrow => book a table for 4 | 02-04
        buy 2 tickets tomorrow at 3 shops => buy 2 tickets at 3 shops | 02-04
        turn the heating on tomorrow => turn the heating on | 02-04
        stop by tomorrow at 3 => stop by | 02-04 15:00 fixed
        walk through tomorrow => walk through | 02-04
        test the smoke alarm at 3 => test the smoke alarm | 02-03 15:00 fixed
        buy dinner things at 11 => buy dinner things | 02-03 11:00 fixed
        LUNCH ON SAT. => LUNCH | 02-06
        check in friday => check in | 02-05
        call her tomorrow => call her | 02-04
        call John 3:30 => call John | 02-03 15:30 fixed
        send Monday's notes on friday => send Monday's notes | 02-05
        send notes from monday by friday => send notes from monday | 02-05
        buy a gift for saturday by thursday => buy a gift for saturday | 02-04
        daily standup at 11 => daily standup | 02-03 11:00 fixed
        trip monday to friday => trip | 02-08
        купить молоко tomorrow 🥛 => купить молоко 🥛 | 02-04
        tomorrow => | 02-04
        remind me to call mom at 5 => call mom | 02-03 17:00 fixed | remind
        Remind me tomorrow at 9 to call mom => call mom | 02-04 09:00 fixed | remind
        remind me in 10 minutes about the oven => the oven | 02-03 10:10 fixed | remind
        remind me on friday that rent is due => rent is due | 02-05 | remind
        can you remind me, tomorrow, to call => call | 02-04 | remind
        work at 11 => work | 02-03 11:00 fixed
        the deadline is friday => the deadline is | 02-05
        report is due friday => report | 02-05
        remind me on friday that rent is due monday => rent | 02-08 | remind | remind 02-05
        remind me tomorrow at 8am to send the form by friday => send the form | 02-05 | remind | remind 02-04 08:00
        dentist March 20 2pm remind me 1 hour before => dentist | 03-20 14:00 fixed | remind 60 before
        dentist friday 3pm, and remind me at 1pm. => dentist | 02-05 15:00 fixed | remind 02-05 13:00
        pay rent by the 15th (remind me on the 10th) => pay rent | 02-15 | remind 02-10
        party friday, remind me the day before => party | 02-05 | remind 1440 before
        call mom, remind me tomorrow => call mom | 02-04 | remind
        ask Sam to remind me tomorrow => ask Sam to remind me | 02-04
        flight friday 6am, remind me at 9pm => flight | 02-05 06:00 fixed | remind 02-04 21:00
        dinner friday 8pm remind me at 7 => dinner | 02-05 20:00 fixed | remind 02-05 19:00
        remind me at 5pm that the talk is tomorrow 10am => the talk is | 02-04 10:00 fixed | remind | remind 02-03 17:00
        renew it starting March 1, remind me tomorrow => renew it | start 03-01 | remind 02-04
        party friday, don't remind me tomorrow => party , don't remind me tomorrow | 02-05
        dentist friday 2pm, remind me tomorrow at 9 => dentist | 02-05 14:00 fixed | remind 02-04 09:00
        call tomorrow 5pm, remind me at 5pm => call | 02-04 17:00 fixed | remind 02-04 17:00
        show tomorrow 8pm, remind me tomorrow at 7:30 => show | 02-04 20:00 fixed | remind 02-04 19:30
        see if it came, if not remind me tomorrow => see if it came, if not | 02-04 | remind
        party friday, better not remind me tomorrow => party , better not remind me tomorrow | 02-05
        remind me tomorrow => | 02-04 | remind
        remind me to stretch => stretch | remind",
    );
}

#[test]
fn tells_a_start_from_a_deadline() {
    sentences(
        "taxes starting monday => taxes | start 02-08
        taxes from March 3 => taxes | start 03-03
        taxes from monday onwards => taxes | start 02-08
        taxes not before the 15th => taxes | start 02-15
        taxes after the 15th => taxes | start 02-16
        taxes start friday => taxes | start 02-05
        taxes starting in June => taxes | start 06-01
        taxes starting monday due friday => taxes | 02-12 | start 02-08
        taxes by April 15 starting March 1 => taxes | 04-15 | start 03-01
        taxes from March 3 to March 10 => taxes | 03-10 | start 03-03
        taxes before friday 5pm => taxes | 02-05 17:00
        taxes due at 5pm => taxes | 02-03 17:00
        taxes due in 3 days => taxes | 02-06
        taxes deadline: March 3 => taxes | 03-03
        taxes no later than friday => taxes | 02-05
        taxes tomorrow after 3pm => taxes | 02-04 | start 02-04 15:00
        school starts monday => school starts | 02-08",
    );
}

#[test]
fn leaves_lookalikes_alone() {
    let texts = "return the monitor; buy sunscreen; sat nav; update the sat nav; sun cream; sit in the sun; \
        get some sun; study for the SAT; find where I sat; I may go; I may first check; these 3 may fail; march on; \
        march 5 miles; ask April; ask April 3 questions; gift for June; May's report; buy 1/2 pound of butter; \
        3/4 inch pipe; add 1 1/2; use 2/3 of it; cut the dose by 1/2; support 24/7; split 50/50; version 2.10; \
        upgrade to 1.2.10; fix crash on 3.12; chapter 3-4; read pages 10-12; blog post part 1/3; room 7a; \
        look at 3 options; look at 3; increase the limit by 5; set thermostat at 20; retire at 55; \
        meet at 10 Downing Street; table for 2; take 2 in the box; the 2nd draft; office on the 3rd floor; 5th Avenue; \
        Black Friday deals; plan for Good Friday; Monday's meeting notes; Monday meeting notes; today's paper; \
        prepare for the friday meeting; prepare for friday meeting; cancel the 3pm meeting; USA Today; \
        buy the Sunday Times; watch Saturday Night Live; watch Tomorrow Never Dies; try monday.com; read John 3:16; \
        John 3:16; Psalm 23:10; crop to 16:9; 1:1 with Ann; mix 1:10 with water; run a mile in 7:30; \
        call 555-1234; call +1 415-555-0123; ping 192.168.1.10; ssh to 10.0.0.1:22; pay $3.50; sell at 4.50; \
        open report-2027-03-01.pdf; open 2027-03-01.md; daily report; write the weekly review; read the daily; \
        switch from monthly to yearly; I hate mondays; check every file; greet every 10th customer; \
        last friday; what happened last friday at 3pm; yesterday; notes from monday; invoice from January 5; \
        photos from March 3; 2 days ago; broken since monday; ask about friday; move the meeting to friday; \
        plan meals for next week; end of year report; corn on the cob; print it in 3D; work in 2 week sprints; \
        learn it in a second language; Feb 30; pay on Feb 30 at 3pm; Feb 30 pay at 3pm; pay 2/30; pay 2027-13-01; \
        call friday 3pm UTC+5:30; gym tue/thu 6pm; \
        tomorrow at 25:00; Monday March 5; monday or tuesday; the monday after easter; the first monday of term; \
        two hours before noon; buy midnight blue paint; watch High Noon; morning run; every 0 days; \
        every day except holidays; every feb 30; every hour from 9am to 5pm; in 99999 years; water twice a week; \
        one by one; sort by 2; skip to 12:30; read Around the World in 80 Days; next year budget; shoes for everyday; \
        watch 28 Days Later; call at 3 or 4; in a week or two; call on Christmas at 3pm; work on 23; \
        every 14 jan, 14 apr; every monday at 7 and every friday at 6";
    check(&texts.replace("; ", "\n"), |text| summary(text, &wednesday()));
}

#[test]
fn tells_a_pace_a_title_and_a_plan_from_a_date() {
    sentences(
        "run 5k in 30 minutes
        run a mile in 8 minutes
        swim 40 laps in 20 min
        finish the marathon in 4 hours
        run 5k in 30 minutes tomorrow => run 5k in 30 minutes | 02-04
        run 5k in 3 weeks => run 5k | 02-24
        go for a run in 30 minutes => go for a run | 02-03 10:30 fixed
        send Ann 5k in 30 minutes => send Ann 5k | 02-03 10:30 fixed
        remind me to run 5k in 30 minutes => run 5k | 02-03 10:30 fixed | remind
        watch Wednesday
        watch Wednesday tonight => watch Wednesday | 02-03 20:00
        watch Wednesday on friday => watch Wednesday | 02-05
        watch The Day After Tomorrow
        watch Dune Friday => watch Dune | 02-05
        collect the watch friday => collect the watch | 02-05
        read Tuesdays with Morrie
        dinner at TGI Fridays
        cancel Netflix monthly
        cancel Netflix monthly tomorrow => cancel Netflix monthly | 02-04
        downgrade Dropbox annually
        cancel unused subscriptions monthly => cancel unused subscriptions | 02-03 | every month on the 3rd
        pay rent monthly => pay rent | 02-03 | every month on the 3rd
        stop smoking daily
        stop checking mail every hour
        stop working every day at 6pm => stop working | 02-03 18:00 fixed | every day at 18:00
        find out why the backup fails every night
        fix the bug that happens every hour
        ask if they open on sundays",
    );
}

#[test]
fn keeps_wall_times_across_daylight_saving() {
    let context = at("2027-03-27 12:00");
    check(
        "tomorrow 9am => 2027-03-28T09:00:00+02:00
        tomorrow 2:30am => 2027-03-28T03:00:00+02:00
        in 24 hours => 2027-03-28T13:00:00+02:00
        October 31 2:30am => 2027-10-31T02:30:00+02:00",
        |text| find(text, &context).due.unwrap().iso(ZONE),
    );
}

#[test]
fn spans_step_around_what_the_caller_blanked() {
    assert_eq!(find("go tomorrow       at 3pm", &wednesday()).spans, [3..11, 18..24]);
}
