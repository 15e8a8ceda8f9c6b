//! Hosts and ports, against servers of the tests' own on loopback.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;

use rstest::rstest;

use super::{after, assert_passes, assert_refused, hidden};
use crate::world::{WEAVE, World, ward};

fn with_network(rules: &str) -> World {
    World::new().with_policy(ward(&format!("## Network\n{rules}")))
}

fn connecting(port: impl std::fmt::Display) -> String {
    format!(": <> /dev/tcp/127.0.0.1/{port}")
}

#[rstest]
#[case("allow: ['http://127.0.0.1:PORT/api/**']", true)]
#[case("allow: ['http://localhost:*/**']", true)]
#[case("allow: [localhost]", true)]
#[case("allow: [{url: 'http://localhost:PORT', methods: [GET]}]", true)]
#[case("allow: ['http://127.0.0.1/**']", false)]
#[case("allow: ['http://127.0.0.2:PORT/**']", false)]
#[case("allow: [{url: '**', except: [localhost, 127.0.0.1]}]", false)]
#[case("deny: [{url: '**', except: localhost}]\ndefault: allow", true)]
#[case("default: ask", false)]
#[case("deny: ['https://localhost/**']\ndefault: allow", false)]
#[case("deny: ['localhost:1']\ndefault: allow", true)]
#[case("deny: ['http://localhost:PORT/admin/**']\ndefault: allow", true)]
#[case("deny: [{url: localhost, methods: [POST]}]\ndefault: allow", true)]
fn a_connection_passes_if_some_request_could(#[case] rules: &str, #[case] passes: bool) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port().to_string();
    let run = hidden(&with_network(&rules.replace("PORT", &port)), &connecting(&port));
    if passes { assert_passes(&run) } else { assert_refused(&run, &format!(":{port}")) }
}

#[test]
fn a_host_that_would_ask_opens_for_the_command_that_names_it() {
    let servers = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [named, other] = servers.each_ref().map(|server| server.local_addr().unwrap().port());
    let (world, seen) = (with_network("default: ask"), format!("PATH= curl 127.0.0.1:{named}"));
    assert_passes(&after(&world, &seen, &connecting(named)));
    assert_refused(&after(&world, &seen, &connecting(other)), "default: ask");
}

#[test]
fn a_server_that_one_command_starts_is_reached_by_the_next() {
    let world = with_network("default: deny");
    let serve = "$| = 1; $s = IO::Socket::INET->new(Listen => 1, LocalAddr => '127.0.0.1'); \
        print $s->sockport, qq(\\n); <STDIN>";
    let mut command = world.command(WEAVE);
    command.args(["exec", "--", "perl", "-MIO::Socket::INET", "-e", serve]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let runs = [port, other.local_addr().unwrap().port().to_string()]
        .map(|port| hidden(&world, &connecting(port)));
    server.wait().unwrap();
    assert_passes(&runs[0]);
    assert_refused(&runs[1], "default: deny");
}
