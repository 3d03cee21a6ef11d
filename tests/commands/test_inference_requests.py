"""How `assay bench inference` shapes its requests, gets in, and keeps secrets."""
# ruff: noqa: F811

import json
import re
import ssl
import subprocess
from urllib.parse import unquote

import pytest
from llm_server import DONE, event, say, server, usage  # noqa: F401
from server_schemas import mindie, sglang, tensorrt_llm, tgi, vllm
from sweeps import ONE, actions, bench, figure, lines  # noqa: F401

SAMPLING = "--temperature 0.7 --top-p 0.9 --top-k 20 --frequency-penalty 0.1 --repetition-penalty 1.05"


def test_a_request_holds_no_more_than_it_needs(server, bench):
    bench(ONE)
    bench(ONE + " --api chat")
    needed = {"model", "max_tokens", "stream", "stream_options", "ignore_eos"}
    assert [server.requests[at].keys() - needed for at in (0, -1)] == [{"prompt"}, {"messages"}]


@pytest.mark.parametrize("schema", [vllm, sglang, tensorrt_llm, tgi, mindie])
def test_each_server_takes_both_apis_with_sampling(server, bench, schema):
    server.schema = schema
    for api in ("--text-prompts" if schema is tgi else "", "--api chat"):
        result = bench(f"-c 1 -M 1 -i 20 -o 5 {api} {SAMPLING}")
        assert result.code == 0 and (figure(result, "input_tokens"), figure(result, "output_tokens")) == (20, 5)
        assert [each["value"] for each in result.measurements("inference.degenerate")] == [0, 0]
        assert (server.requests[-1]["top_k"], server.requests[-1]["temperature"]) == (20, 0.7)


def refusing(name):
    return lambda body: name in body and (422, {"detail": f"Unexpected fields in the request: {{'{name}'}}"})


@pytest.mark.parametrize(
    "schema, flags, cure",
    [
        (tgi, "", "--text-prompts"),
        (refusing("ignore_eos"), "", "--ignore-eos=false"),
        (refusing("stream_options"), "", """--extra-body '{"stream_options": null}'"""),
        (
            lambda body: "max_tokens" in body and (400, {"error": "'max_tokens' is gone; use 'max_completion_tokens'"}),
            "--api chat",
            """--extra-body '{"max_tokens": null}'""",
        ),
    ],
)
def test_a_refusal_names_the_flag_that_helps(server, bench, schema, flags, cure):
    server.schema = schema
    refused = bench(f"{ONE} {flags}")
    assert refused.code == 3 and cure in actions(refused, "missing")
    assert bench(f"{ONE} {flags} {cure}").code == 0


@pytest.mark.parametrize(
    "schema, flags, words",
    [
        (tgi, "--api chat --top-p 1", "the field top_p"),
        (mindie, "--top-k 0", "the field top_k"),
        (tensorrt_llm, """--extra-body '{"cache_prompt": false}'""", "--extra-body"),
        (vllm, """--extra-body '{"min_tokens": "all"}'""", "the field min_tokens"),
        (sglang, """--extra-body '{"seed": 0.5}'""", "the field seed"),
    ],
)
def test_a_field_that_is_refused_blames_no_hardware(server, bench, schema, flags, words):
    server.schema = schema
    result = bench(f"{ONE} {flags}")
    assert result.code == 3 and words in actions(result, "missing")


def test_a_lines_fields_are_sent_and_the_flags_override_them(assay, server, bench):
    own = {"tools": [{"type": "function"}], "response_format": {"type": "json_object"}, "temperature": 0.2, "seed": 1}
    assay.write("p.jsonl", lines({"prompt": "a", "id": 7, "extra_body": {"priority": 2}} | own))
    result = bench("""--prompts p.jsonl -c 1 -M 1 -o 2 --temperature 1 --extra-body '{"seed": null, "model": null}'""")
    (sent,) = server.requests
    assert (sent["tools"], sent["response_format"]) == (own["tools"], own["response_format"])
    assert (sent["temperature"], sent["priority"]) == (1, 2) and not sent.keys() & {"seed", "model", "id"}
    assert re.search("p.jsonl are not sent.*: id", result.err)
    assert all(probe["temperature"] == 0 for probe in server.probes)


def test_a_tool_call_is_an_answer(server, bench):
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]}
    server.script = lambda body: [event({"choices": [{"delta": call, "finish_reason": "tool_calls"}]}), usage(4), DONE]
    assert figure(bench(ONE + " --api chat --ignore-eos=false"), "completed") == 1


@pytest.mark.parametrize(
    "base, flags, prefix, version, path",
    [
        ("/api/v3", "", "/api", "/v3", "/api/v3/completions"),
        ("/api/v3/", "--endpoint chat/completions", "/api", "/v3", "/api/v3/chat/completions"),
        ("/v1", "--endpoint /v1/completions", "", "/v1", "/v1/completions"),
        ("/team/v2/v1", "", "/team/v2", "/v1", "/team/v2/v1/completions"),
        ("/gw", "--endpoint '/x/completions?api-version=1'", "/gw", "/x", "/gw/x/completions?api-version=1"),
    ],
)
def test_requests_go_to_the_path_that_is_meant(assay, server, base, flags, prefix, version, path):
    server.prefix, server.version = prefix, version
    assert assay(f"bench inference --base-url http://127.0.0.1:{server.server_port}{base} {flags} {ONE}").code == 0
    assert server.heads[-1][0] == path and ("messages" in server.requests[-1]) == ("chat" in path)


def test_a_secret_stays_hidden_in_a_line_of_the_file_and_in_another_spelling(assay, server, bench):
    server.script = lambda body: (400, {"error": unquote(server.heads[-1][0]) + json.dumps(body)})
    assay.write("p.jsonl", json.dumps({"prompt": "Hello", "extra_body": {"api_key": "hush-line"}}))
    flags = """--extra-body '{"gateway": "hush-\u00e9"}' --endpoint '/v1/completions?sig=hush%2Bquery%3D'"""
    result = bench(f"--prompts p.jsonl -c 1 -M 1 -o 2 {flags}")
    assert result.out.count("***") >= 3 and "hush" not in result.out + result.err


def test_a_server_that_lists_no_model_serves_the_one_that_is_named(server, bench):
    server.models = (200, {"object": "list", "data": []})
    assert "lists no model" in bench(ONE).messages("missing")
    assert bench(f"{ONE} --served-model-name /models/own").code == 0 and server.requests[0]["model"] == "/models/own"


def test_secrets_are_sent_and_reach_no_output(assay, server, bench):
    def repeat(body):
        path, head = server.heads[-1]
        return f"{path} {head['Authorization'].split()[1]} {head['X-Key']} {head['Cookie']} {body['gateway']}"

    server.script = lambda body: (400, {"error": repeat(body)})
    server.answers = lambda body: say(body, repeat(body))
    assay.write("headers.txt", "Cookie: a=hush-cookie\r\n")
    flags = """--header 'authorization=Basic hush-basic' --header X-Key=hush-key --header @headers.txt \
        --extra-body '{"gateway": {"key": "hush-body"}, "top_k": 3}' --endpoint '/v1/completions?key=hush-query'"""
    results = [bench(f"{ONE} {flags} --save-detailed", OPENAI_API_KEY="hush-unused")]
    assert server.heads[-1][1].get_all("Authorization") == ["Basic hush-basic"] and "***" in results[0].out
    results.append(assay(f"suite --inference {server.flags} {ONE} {flags} --simulate h100x8"))
    results += [bench(bad) for bad in ("--header hush", "--header 'hush hush=1'", "--extra-body '{hush'")]
    files = [path.read_bytes() for path in (assay.folder / "benchmark_logs").rglob("*.*")]
    assert b"hush" not in b"".join(files + [(each.out + each.err).encode() for each in results])

    command = (
        results[0].findings("missing", "inference.refused")[0]["reproduce"].replace("assay", str(assay.program), 1)
    )
    values = {
        "HEADER_AUTHORIZATION": "B c",
        "HEADER_X_KEY": "k",
        "EXTRA_BODY": '{"gateway": 1}',
        "ENDPOINT": "v1/completions",
    }
    env = {"ASSAY_" + name: value for name, value in values.items()}
    codes = [
        subprocess.run(command, shell=True, cwd=assay.folder, env=e, capture_output=True).returncode for e in ({}, env)
    ]
    assert codes == [2, 3] and server.heads[-1][1]["X-Key"] == "k"


def make_certificate(folder, name, *key_flags):
    make = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout {name}.key -out {name}.pem"
    names = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *names, *key_flags], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("newest", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_mindie_gets_its_client_certificate(assay, server, newest):
    make_certificate(assay.folder, "server", "-nodes")
    make_certificate(assay.folder, "client", "-passout", "pass:open-sesame")
    server.use_tls(*(assay.folder / name for name in ("server.pem", "server.key", "client.pem")), newest)
    server.schema = mindie
    command = f"bench inference --base-url https://127.0.0.1:{server.server_port} --ca-cert server.pem {ONE}"
    assert "give --client-cert" in " ".join(assay(command).out.split())
    assert "does not accept" in " ".join(
        assay(command + " --client-cert server.pem --client-key server.key").out.split()
    )
    command += " --client-cert client.pem --client-key "
    for key in ("client.key", "server.key"):
        result = assay(command + key)
        assert result.code == 2 and "ASSAY_CLIENT_KEY_PASSWORD" in result.err
    assert assay(command + "client.key", ASSAY_CLIENT_KEY_PASSWORD="open-sesame").code == 0


@pytest.mark.parametrize(
    "flags, complaint",
    [
        ("--extra-body []", "not a JSON object"),
        (f"--extra-body '{json.dumps({'stream': False})}'", "sets 'stream' itself"),
        (f"--extra-body '{json.dumps({'max_tokens': 9})}'", "use -o"),
        (f"--extra-body '{json.dumps({'max_tokens': None})}'", "needs a limit"),
        (f"--extra-body '{json.dumps({'top_k': 9})}' --top-k 3", "keep one"),
        ("--header 'A=b\r\nC: d'", "control character"),
        ("--header Content-Length=3", "must choose"),
        ("--top-p 2", "not from 0 to 1"),
        ("--endpoint '/a b'", "only a path"),
        ("--client-cert c.pem", "https://"),
    ],
)
def test_a_request_that_cannot_be_made_is_refused_at_once(server, bench, flags, complaint):
    result = bench(flags)
    assert (result.code, server.heads) == (2, []) and complaint in result.err
