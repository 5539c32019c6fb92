"""One round of OpenVINO GenAI. It runs in its own environment: the work comes in as JSON, and the times go out."""

import json
import resource
import sys
import time

import numpy as np
import openvino
import openvino_genai as genai


def main():
    asked, scheduler = json.load(sys.stdin), genai.SchedulerConfig()
    scheduler.cache_size, scheduler.enable_prefix_caching = 2, True
    scheduler.max_num_batched_tokens, scheduler.max_num_seqs = 1024, 192
    start = time.perf_counter()
    pipeline = genai.ContinuousBatchingPipeline(asked["folder"], scheduler, "CPU", asked["properties"])
    loading = time.perf_counter() - start

    def seconds(work):
        prompts = [openvino.Tensor(np.array([prompt], np.int64)) for prompt, _ in work]
        options = {"ignore_eos": True, "do_sample": False, "repetition_penalty": asked["penalty"]}
        configs = [genai.GenerationConfig(max_new_tokens=length, **options) for _, length in work]
        start = time.perf_counter()
        results = pipeline.generate(prompts, configs)
        taken = time.perf_counter() - start
        assert [len(result.m_generation_ids[0]) for result in results] == [length for _, length in work]
        return taken

    times = [seconds(work) for work in asked["batches"]]
    json.dump({"loading": loading, "times": times, "peak": resource.getrusage(0).ru_maxrss * 1024}, sys.stdout)


if __name__ == "__main__":
    main()
