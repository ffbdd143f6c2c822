//! Syncing with WHOOP.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::services::Services;
use super::{import, lodge, value};
use crate::support::TestLodge;

fn connected() -> (TestLodge, Services) {
    let (lodge, whoop) = (lodge(), Services::start());
    whoop.sign_in(lodge.config(&whoop.settings()));
    (lodge, whoop)
}

/// The night before a day of February, with these hours of light sleep if it is scored.
fn night(day: u32, light: Option<u32>) -> Value {
    let hours = |hours: u32| hours * 3_600_000;
    let mut night = json!({"id": format!("sleep-{day}"), "start": format!("2027-02-{day:02}T00:00:00.000Z"),
        "end": format!("2027-02-{day:02}T08:00:00.000Z"), "nap": false, "score_state": "PENDING_SCORE"});
    if let Some(light) = light {
        night["score_state"] = json!("SCORED");
        night["score"] = json!({"stage_summary": {"total_in_bed_time_milli": hours(8), "total_light_sleep_time_milli": hours(light),
            "total_slow_wave_sleep_time_milli": hours(1), "total_rem_sleep_time_milli": hours(2)}});
    }
    night
}

#[test]
fn every_page_is_fetched_and_a_late_score_arrives() {
    let (lodge, whoop) = connected();
    let recovery = json!({"cycle_id": 1, "sleep_id": "sleep-5", "created_at": "2027-02-06T09:00:00.000Z", "score_state": "SCORED",
        "score": {"recovery_score": 61, "resting_heart_rate": 55, "hrv_rmssd_milli": 80.5}});
    let cycle = json!({"id": 1, "start": "2027-02-04T22:00:00.000Z", "score_state": "SCORED", "score": {"strain": 9.5, "kilojoule": 8368}});
    let workout = json!({"id": "w", "start": "2027-02-05T16:00:00.000Z", "end": "2027-02-05T16:45:00.000Z", "sport_name": "running", "score_state": "UNSCORABLE"});
    let nights = (1..=28).rev().map(|day| night(day, (day != 3).then_some(4))).collect();
    whoop.world().records = [
        ("activity/sleep", nights),
        ("recovery", vec![recovery]),
        ("cycle", vec![cycle]),
        ("activity/workout", vec![workout]),
    ]
    .into();
    whoop.world().faults = vec![StatusCode::TOO_MANY_REQUESTS];
    assert_eq!(lodge.json(["medical", "whoop", "sync"]), json!({"records": 31, "changed": 30, "pending": 1}));
    let on_the_fifth =
        ["rmssd", "total energy", "running"].map(|metric| value(&lodge, &format!("{metric} on 5 February")));
    assert_eq!(on_the_fifth, [Some(80.5), Some(2000.0), Some(45.0)]);
    assert_eq!((value(&lodge, "sleep on 3 February"), value(&lodge, "average sleep last month")), (None, Some(7.0)));
    lodge.fails(["medical", "ask", "sdnn"]);

    whoop.world().records.get_mut("activity/sleep").unwrap().splice(24..26, [night(4, Some(5)), night(3, Some(2))]);
    assert!(lodge.ok(["jobs", "run", "whoop-sync"]).contains("2 new or changed"));
    import(
        &lodge,
        "<Record type=\"HKCategoryTypeIdentifierSleepAnalysis\" sourceName=\"WHOOP\" startDate=\"2027-02-04 01:30:00 +0100\" \
         endDate=\"2027-02-04 08:30:00 +0100\" value=\"HKCategoryValueSleepAnalysisAsleep\"/>",
    );
    assert_eq!([value(&lodge, "sleep on 3 February"), value(&lodge, "sleep on 4 February")], [Some(5.0), Some(8.0)]);
}

#[test]
fn a_renewed_token_outlives_a_failed_sync_and_a_lost_one_asks_for_a_sign_in() {
    let (lodge, whoop) = connected();
    for _ in 0..2 {
        whoop.world().access_expired = true;
        whoop.world().faults = vec![StatusCode::INTERNAL_SERVER_ERROR];
        assert!(lodge.fails(["medical", "whoop", "sync"]).contains("500"));
    }
    whoop.world().access_expired = true;
    std::thread::scope(|scope| {
        [0, 1].map(|_| scope.spawn(|| lodge.ok(["medical", "whoop", "sync"]))).map(|sync| sync.join().unwrap())
    });
    assert_eq!(whoop.world().generation, 4);
    // As if WHOOP had renewed the pair and its answer had been lost.
    whoop.world().generation += 1;
    assert!(lodge.fails(["medical", "whoop", "sync"]).contains("lodge medical whoop authorize"));
}

#[test]
fn nothing_is_sent_while_the_axis_is_closed() {
    let (lodge, whoop) = connected();
    lodge.ok(["egress", "deny", "device-connection"]);
    whoop.world().requests.clear();
    assert!(lodge.fails(["medical", "whoop", "sync"]).contains("lodge egress allow device-connection"));
    assert!(lodge.ok(["jobs", "run", "whoop-sync"]).contains("not connected"));
    assert_eq!(whoop.world().requests.len(), 0);
}
