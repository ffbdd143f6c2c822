//! A seeded year of use through the real operations and store, with Lodge's six promises checked throughout.

mod crash;
mod life;
mod promises;
mod world;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lodge::store::Sql;

use self::promises::Broken;
use self::world::World;

fn live(seed: u64, days: i64, with_runs: bool) -> Result<World, Broken> {
    let mut world = World::new(seed, with_runs);
    while world.days() < days {
        world.step()?;
    }
    world.recover()?;
    Ok(world)
}

fn keeps_its_promises(seeds: Range<u64>, with_runs: bool) {
    let fails = |seed: &u64| match catch_unwind(AssertUnwindSafe(|| live(*seed, 365, with_runs))) {
        Ok(Ok(world)) => {
            println!("seed {seed}: {}", world.summary());
            false
        }
        Ok(Err(broken)) => {
            println!("seed {seed}: {broken:?}");
            true
        }
        Err(_) => true,
    };
    assert_eq!(seeds.filter(fails).collect::<Vec<_>>(), [0; 0], "these seeds fail");
}

#[test]
fn a_year_with_crashes_downtime_and_failing_services() {
    keeps_its_promises(0..1, false);
}

/// `LODGE_TEST_SEEDS=0..1000` runs others.
#[test]
#[ignore = "needs bubblewrap"]
fn more_years_with_runs() {
    let seeds = std::env::var("LODGE_TEST_SEEDS").unwrap_or("1..2".into());
    let (first, end) = seeds.split_once("..").expect("a range such as 0..1000");
    keeps_its_promises(first.parse().unwrap()..end.parse().unwrap(), true);
}

#[test]
fn each_promise_that_is_broken_on_purpose_is_noticed() {
    fn sql(world: &World, sql: &str) {
        assert!(world.app.store.run(sql, []).unwrap() > 0, "{sql} changed nothing");
    }
    type Sabotage = fn(&mut World);
    let sabotage: [(u8, Sabotage); 8] = [
        (1, |world| _ = world.shop.ok(["hub", "priority", "--judge"])),
        (2, |world| sql(world, "UPDATE findings SET title = 'lost' WHERE title LIKE 'item%'")),
        (2, |world| _ = world.shop.ok(["task", "add", &world.record.captured[0]])),
        (3, |world| sql(world, "UPDATE findings SET status = 'open', closed_at = NULL WHERE status = 'done'")),
        (4, |world| _ = world.shop.write("lodge/calendar.ics", "UID:lodge00000000000000000000\r\n")),
        (5, |world| _ = reqwest::blocking::Client::builder().no_proxy().build().unwrap().get(&world.feed).send()),
        (5, |world| _ = world.shop.write("lodge/vault/leak.md", life::SECRET)),
        (6, |world| sql(world, "DELETE FROM history WHERE finding = 2")),
    ];
    for (promise, breaks) in sabotage {
        let mut world = live(7, 12, false).unwrap();
        breaks(&mut world);
        assert_eq!(world.check().map_err(|broken| broken.promise), Err(promise));
    }
}
