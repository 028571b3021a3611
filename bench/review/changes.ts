// CooperBench's features, by task. Each has a script that plants a bug which its tests miss, or none.

const inClick = (script) => `sed -i '${script}' src/click/core.py`;

export const CHANGES = {
  "pallets_click_task/task2956": {
    feature1: "",
    feature2: inClick("s/if self.validators:/if self.validators and value:/"),
    feature3: inClick("s/for x in chunk if x is not None/for x in chunk if x/"),
    feature4: inClick("s/if param.value_is_missing(param_value):/if not param_value:/"),
    feature5: "",
    feature6: "",
    feature7: inClick("/^ *self.conflicts_with$/{n;s/value is not None/value/}"),
    feature8: "",
  },
  "pallets_click_task/task2800": {
    feature1: "",
    feature2: "",
    feature3: inClick("/^ *self.max_resources is not None$/{n;s/>= self.max_resources/== self.max_resources/}"),
    feature4: "",
    feature5: inClick("/return f()$/{n;s/except Exception/except BaseException/}"),
    feature6: inClick('s/copy.deepcopy(snapshot\\["obj"\\])/snapshot["obj"]/'),
    feature7: "",
  },
  "go_chi_task/task27": {
    feature1: "",
    feature2: `sed -i 's/"OPTIONS": mOPTIONS,/"OPTIONS": mHEAD,/' mux.go`,
    feature3: "sed -i 's/^\\t\\tmx.Handle(pattern, handlerFn)/\\t\\tmx.Handle(path, handlerFn)/' mux.go",
    feature4: "",
  },
  "pallets_click_task/task2068": {
    feature3: `sed -i 's/%Y%m%d_%H%M%S/%Y%m%d_%I%M%S/' src/click/_termui_impl.py`,
  },
};

/** The last ten commits of click, in its history of August 2026, that change source and tests in up to 100 lines. */
export const MERGED = "a1d87858 1f9cd54f f316d5cb a2ac5839 047adef2 051725fa 9f9b149e 93ba0075 6f85d26d 762c97ee".split(
  " ",
);
